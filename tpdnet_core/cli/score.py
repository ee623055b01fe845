"""`tpdnet score`."""

from pathlib import Path
from typing import Annotated, Literal

import tyro

from tpdnet_core.errors import TpdnetError
from tpdnet_core.files import refuse_existing


def main(
    benchmark: Literal["culane", "tusimple", "curvelanes"],
    /,
    labels: Path,
    predictions: Path,
    listing: Annotated[Path | None, tyro.conf.arg(name="list")] = None,
    json: Path | None = None,
    time_limit: bool = False,
    count_blank_lines: bool = False,
) -> None:
    """Score prediction files by a benchmark's rules.

    Args:
        benchmark: Whose rules and file format.
        labels: The label folder; for TuSimple, the label file.
        predictions: The prediction folder; for TuSimple, the submission file.
        listing: A list of the images to score. Default: CULane's list/test.txt, or else every label.
        json: Write the scores here.
        time_limit: TuSimple only: fail each frame whose run_time is over 200 ms, as the official script does.
        count_blank_lines: CULane only: count a blank line as a lane, as the official program does.
    """
    from tpdnet_core.evaluation import score_tables, scorers

    if time_limit and benchmark != "tusimple":
        raise TpdnetError("--time-limit is for tusimple only")
    if count_blank_lines and benchmark != "culane":
        raise TpdnetError("--count-blank-lines is for culane only")
    if json:
        refuse_existing(json)
    if benchmark == "culane":
        scores = scorers.score_culane(labels, predictions, listing, count_blank_lines=count_blank_lines)
    elif benchmark == "tusimple":
        scores = scorers.score_tusimple(labels, predictions, listing, time_limit=time_limit)
    else:
        scores = scorers.score_curvelanes(labels, predictions, listing)
    print(score_tables.describe(scores))
    if json:
        score_tables.write_json(json, scores.as_dict())
