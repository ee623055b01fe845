"""`tpdnet evaluate-bag`."""

import sys
from dataclasses import replace
from pathlib import Path

from tyro.conf import OmitArgPrefixes, UseAppendAction

from tpdnet_core.cli.playback_options import PlaybackOptions, warn
from tpdnet_core.inference.pipeline_config import PipelineConfig
from tpdnet_core.terminal import printable

LIMIT_MISSED = 3


def main(
    bag: Path,
    /,
    *,
    out: Path,
    labels: Path | None = None,
    label_topic: str | None = None,
    partial: bool | None = None,
    compare: str | None = None,
    at_least: UseAppendAction[tuple[str, ...]] = (),
    at_most: UseAppendAction[tuple[str, ...]] = (),
    video: bool = False,
    lanes_bag: bool = False,
    detection: OmitArgPrefixes[PlaybackOptions],
    pipeline: OmitArgPrefixes[PipelineConfig],
) -> int:
    """Run the node's pipeline on every frame of a bag. Writes summary.json, frames.csv and report.html.

    The exit status is 3 where a limit is missed.

    Args:
        bag: An MCAP, sqlite3 or ROS 1 bag: its folder, or one of its files.
        out: A new or empty folder.
        labels: A folder that `tpdnet extract` wrote from this bag, with its labels corrected.
        label_topic: A LaneArray topic of the bag that holds labels.
        partial: True: only the ego lane's lines are labelled, and other lanes count neither way.
            Default: False for a topic; a folder is judged by its labels.
        compare: The baseline: an earlier summary.json or its folder, a second weights file, or 'shipped'.
        at_least: A limit such as f1=0.9 or f1=baseline. Repeat the option for more.
        at_most: A limit such as id_switches=0. Repeat the option for more.
        video: Also write overlay.mp4.
        lanes_bag: Also write the node's messages as the bag lanes/.
        pipeline: As the node's parameters of the same names.
    """
    from tpdnet_core.files import refuse_existing
    from tpdnet_core.recordings.evaluate_bag import frame_table
    from tpdnet_core.recordings.evaluate_bag.run import Job, Model, evaluate_bag
    from tpdnet_core.recordings.evaluate_bag.summary import FILE_NAME, Limit, Summary
    from tpdnet_core.recordings.evaluate_bag.table import as_text

    refuse_existing(out)
    limits = [Limit.parse(text, "at least") for text in at_least]
    limits += [Limit.parse(text, "at most") for text in at_most]
    job = Job(
        bag,
        detection.topic,
        detection.camera_info_topic,
        detection.setup(pipeline),
        label_folder=labels,
        label_topic=label_topic,
        partial=partial,
        limits=limits,
        video=video,
        lanes_bag=lanes_bag,
    )
    baseline: Model | Summary | None = None
    if compare is not None:
        if (path := Path(compare)).is_dir() or compare.lower().endswith(".json"):
            baseline = Summary.read(path)
            if path.is_dir() or path.name == FILE_NAME:  # A renamed one may lie beside another run's table.
                job = replace(
                    job, baseline_table=(path if path.is_dir() else path.parent) / frame_table.FILE_NAME
                )
        else:
            baseline = Model.of(detection.detector(compare), compare)
    summary = evaluate_bag(job, Model.of(detection.detector(), detection.weights), out, baseline)
    print(as_text(summary), end="\n\n")
    for difference in summary.baseline.chosen_differences if summary.baseline else ():
        print(f"Difference: {printable(difference)}")
    print(f"Report: {printable(str(out / 'report.html'))}")
    warn(summary.all_warnings)
    missed = [check for check in summary.all_checks if not check.passed]
    for check in missed:
        print(f"limit missed: {check}", file=sys.stderr)
    return LIMIT_MISSED if missed else 0
