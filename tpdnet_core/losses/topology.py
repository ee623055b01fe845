"""TCL, the Topology Consistency Loss (Eq. 36-44). Each function gives one value per image.

`xs_px` is (B, G, Q, N): the Q slots for positives of each true lane, with `used` (B, G, Q) telling
which are filled.
"""

import torch
from torch import Tensor

from tpdnet_core.geometry import REFERENCE_WIDTH_PX
from tpdnet_core.losses.truth import mean_per_image, take_rows


def _valid(xs_px: Tensor, used: Tensor) -> Tensor:
    """Eq. 36."""
    return (xs_px >= 0) & (xs_px < REFERENCE_WIDTH_PX) & used[..., None]


def smoothness_loss(xs_px: Tensor, used: Tensor) -> Tensor:
    """Eq. 37-39."""
    valid = _valid(xs_px, used)
    return mean_per_image(xs_px.diff(n=2).square(), valid[..., :-2] & valid[..., 1:-1] & valid[..., 2:])


def order_loss(xs_px: Tensor, used: Tensor, true_xs_px: Tensor, labelled: Tensor, margin_px: float) -> Tensor:
    """Eq. 43 over positives of adjacent true lanes, on the rows where those truly are `margin_px` apart.

    Perfect predictions give exactly 0, at forks too. `true_xs_px` and `labelled` are (B, G, N).
    """
    apart = labelled[:, :-1] & labelled[:, 1:] & (true_xs_px.diff(dim=1) >= margin_px)
    pairs = used[:, :-1, :, None] & used[:, 1:, None, :]
    separation = xs_px[:, 1:, None, :] - xs_px[:, :-1, :, None]
    return mean_per_image((margin_px - separation).relu(), pairs[..., None] & apart[:, :, None, None])


def literal_order_loss(xs_px: Tensor, used: Tensor, margin_px: float) -> Tensor:
    """Eq. 40-43 as printed. It also pushes apart the positives of one lane."""
    valid, xs_px = _valid(xs_px, used).flatten(1, 2), xs_px.flatten(1, 2)
    mean = torch.where(valid, xs_px, 0).sum(dim=-1) / valid.sum(dim=-1).clamp(min=1)
    order = mean.masked_fill(~valid.any(dim=-1), torch.inf).argsort(dim=1, stable=True)
    valid, xs_px = take_rows(valid, order), take_rows(xs_px, order)
    return mean_per_image((margin_px - xs_px.diff(dim=1)).relu(), valid[:, :-1] & valid[:, 1:])
