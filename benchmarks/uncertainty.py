"""Whether the lanes' standard deviations can be believed, on labelled real frames.

python benchmarks/uncertainty.py --data culane_sample tusimple
"""

from pathlib import Path

import numpy as np
import tyro

from tpdnet_core import LaneDetector
from tpdnet_core.data.labels import DataFolder
from tpdnet_core.evaluation.dataset import LabelScorer
from tpdnet_core.evaluation.predictions import predict
from tpdnet_core.geometry import xs_at
from tpdnet_core.tables import markdown_head, markdown_row

INTERVAL_STDS = 1.645


def errors_of(detector: LaneDetector, root: Path) -> list[np.ndarray]:
    """For each matched line, (2, n): the error and the stated deviation at its labelled points, in widths."""
    folder = DataFolder(root)
    labels = folder.open("test" if folder.size("test") else "all")
    scorer, lines = LabelScorer(labels), []
    for prediction in predict(detector, labels):
        for true, lane in scorer.compare(prediction).matches().items():
            xs, ys = true.points.T
            errors = np.abs(xs_at(lane.points, ys) - xs)
            stds = np.interp(ys, lane.points[::-1, 1], lane.std_px[::-1])
            if np.isfinite(errors).any():
                lines.append(np.array([errors, stds])[:, np.isfinite(errors)] / prediction.size[0])
    return lines


def row(name: str, lines: list[np.ndarray]) -> str:
    errors, stds = np.hstack(lines)
    means = np.array([line.mean(axis=1) for line in lines])
    surest, *_, least_sure = np.array_split(means[means[:, 1].argsort(), 0], 5)
    return markdown_row(
        name,
        str(len(lines)),
        f"{100 * np.mean(errors <= INTERVAL_STDS * stds):.1f} %",
        f"{least_sure.mean() / surest.mean():.1f}",
        f"{np.quantile(errors / stds, 0.9) / INTERVAL_STDS:.2f}",
    )


def main(data: tuple[Path, ...], weights: Path | None = None) -> None:
    """Score each folder's test split, or all of it where it has none.

    The last column is the factor on `decode.std_scale` with which the interval would hold 90 %.
    """
    detector = LaneDetector.load(weights)
    print(markdown_head("Frames", "Lines", "In the 90 % interval", "Least sure over surest fifth", "Factor"))
    every = []
    for root in data:
        lines = errors_of(detector, root)
        every += lines
        print(row(root.name, lines), flush=True)
    print(row("All", every))


if __name__ == "__main__":
    tyro.cli(main)
