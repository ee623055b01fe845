"""Predictions in the files that each benchmark's own scorer reads."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from tpdnet_core.data.formats import culane, curvelanes, tusimple
from tpdnet_core.data.labels import LabelSet
from tpdnet_core.evaluation.dataset import Prediction
from tpdnet_core.files import atomic_folder
from tpdnet_core.metrics.tusimple import ABSENT, sample_rows

TUSIMPLE_FILE = "predictions.json"


def write_submission(
    predictions: Iterable[Prediction], labels: LabelSet, confidence: float, folder: Path
) -> Iterator[Prediction]:
    """Pass `predictions` on, and write their lanes of at least `confidence`.

    `folder` appears only after the last frame, because scorers read a missing file as "no lanes".
    """
    base = culane.base_of(labels.root, labels.names[0])
    with atomic_folder(folder) as scratch:
        scratch.mkdir()
        for prediction in predictions:
            lines = [lane.points for lane in prediction.lanes if lane.confidence >= confidence]
            image = labels.root / labels.names[prediction.index]
            if labels.layout == "culane":
                culane.write_lines(scratch / culane.label_name(image.relative_to(base).as_posix()), lines)
            elif labels.layout == "curvelanes":
                curvelanes.write_lines(scratch / (image.stem + curvelanes.SUFFIX), lines)
            else:
                record = tusimple.record_of(labels.root, labels.entry(prediction.index))
                rows = sample_rows(lines, record.rows(image), prediction.size[0]).tolist()
                content = {
                    "raw_file": record.raw_file,
                    "lanes": [[x if x >= 0 else ABSENT for x in xs] for xs in rows if max(xs) >= 0],
                    "run_time": round(1000 * prediction.run_time_s, 2),
                }
                with (scratch / TUSIMPLE_FILE).open("a", encoding="utf-8") as file:
                    file.write(json.dumps(content) + "\n")
            yield prediction
