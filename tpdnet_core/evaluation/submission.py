"""Predictions in the files that each benchmark's own scorer reads."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from tpdnet_core.data.formats import culane, curvelanes, tusimple
from tpdnet_core.data.labels import LabelSet
from tpdnet_core.evaluation.predictions import Prediction
from tpdnet_core.lane import painted
from tpdnet_core.metrics.tusimple import ABSENT, sample_rows

TUSIMPLE_FILE = "predictions.json"


def write_submission(
    predictions: Iterable[Prediction], labels: LabelSet, confidence: float, folder: Path
) -> Iterator[Prediction]:
    """Pass `predictions` on, and write their painted lines of at least `confidence` into the new `folder`."""
    base = culane.base_of(labels.root, labels.names[0])
    folder.mkdir()
    for prediction in predictions:
        lines = [lane.points for lane in painted(prediction.lanes) if lane.confidence >= confidence]
        image = labels.names[prediction.index]
        if labels.layout == "culane":
            culane.write_lines(folder / culane.label_name(image.removeprefix(base)), lines)
        elif labels.layout == "curvelanes":
            curvelanes.write_lines(folder / (Path(image).stem + curvelanes.SUFFIX), lines)
        else:
            record = tusimple.record_of(labels.root, labels.entry(prediction.index))
            rows = sample_rows(lines, record.rows(labels.root / image), prediction.size[0]).tolist()
            content = {
                "raw_file": record.raw_file,
                "lanes": [[x if x >= 0 else ABSENT for x in xs] for xs in rows if max(xs) >= 0],
                "run_time": round(1000 * prediction.run_time_s, 2),
            }
            with (folder / TUSIMPLE_FILE).open("a", encoding="utf-8") as file:
                file.write(json.dumps(content) + "\n")
        yield prediction
