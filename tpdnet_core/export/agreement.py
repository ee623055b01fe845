"""Whether an exported model still finds the original's lanes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tpdnet_core.errors import TpdnetError
from tpdnet_core.geometry import row_ys, xs_at
from tpdnet_core.lane import Detect, Image, Lane
from tpdnet_core.metrics.mask_f1 import lane_ious, match, scaled_rule

MIN_LANES = 10


@dataclass(frozen=True)
class Agreement:
    """Of a candidate with a reference, on decoded lanes."""

    lanes: int
    """How many the reference found."""
    f1: float
    """F1@50, with the reference's lanes as the labels."""
    gap_px: float
    """Median over matched lanes of their mean gap along the rows, in source pixels."""

    def __str__(self) -> str:
        return f"F1 {100 * self.f1:.1f} against the original's {self.lanes} lanes, {self.gap_px:.2f} px apart"


def agreement(reference: Detect, candidate: Detect, images: Sequence[Image]) -> Agreement:
    """Run both on the images. Raises where the reference finds too few lanes to judge by."""
    expected_count = found_count = 0
    gaps_px = []
    for image in images:
        expected, found = reference(image), candidate(image)
        height, width = image.shape[:2]
        ious = lane_ious([e.points for e in expected], [f.points for f in found], scaled_rule(width, height))
        gaps_px += [_gap_px(expected[i], found[j], height) for i, j in match(ious)[1]]
        expected_count, found_count = expected_count + len(expected), found_count + len(found)
    if expected_count < MIN_LANES:
        raise TpdnetError(
            f"the model finds {expected_count} lanes in these {len(images)} frames, too few to check it by; "
            "give --frames of a road on which it works"
        )
    f1 = 2 * len(gaps_px) / (expected_count + found_count)
    return Agreement(expected_count, f1, float(np.median(gaps_px)) if gaps_px else np.nan)


def _gap_px(one: Lane, other: Lane, height: int) -> float:
    gaps = np.abs(xs_at(one.points, row_ys(height)) - xs_at(other.points, row_ys(height)))
    return float(np.nanmean(gaps)) if np.isfinite(gaps).any() else np.inf
