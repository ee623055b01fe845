"""Line IoU (Eq. 45-47)."""

from torch import Tensor


def line_iou(gap: Tensor, width: Tensor) -> Tensor:
    """IoU of two lanes, from their absolute gap and their width on each row (the last axis).

    Both are 0 on rows that do not count. The overlap may be negative, so that lanes far apart
    still get a gradient; the result lies in (-1, 1].
    """
    total_gap, total_width = gap.sum(dim=-1), width.sum(dim=-1)
    return (total_width - total_gap) / (total_width + total_gap + 1e-9)
