"""The feature pyramid."""

from torch import Tensor, nn
from torch.nn import functional as F


def _lateral(inputs: int, channels: int, normalize: bool) -> nn.Module:
    conv = nn.Conv2d(inputs, channels, 1, bias=not normalize)
    return nn.Sequential(conv, nn.BatchNorm2d(channels)) if normalize else conv


class FeaturePyramid(nn.Module):
    """Backbone maps, finest first, to levels of equal depth, coarsest first (L_t of Eq. 4)."""

    def __init__(self, inputs: list[int], channels: int, normalize: bool) -> None:
        """`normalize` is for a backbone whose maps are far from unit size."""
        super().__init__()
        self.lateral = nn.ModuleList(_lateral(depth, channels, normalize) for depth in reversed(inputs))
        self.output = nn.ModuleList(nn.Conv2d(channels, channels, 3, padding=1) for _ in inputs)

    def forward(self, maps: list[Tensor]) -> list[Tensor]:
        merged: list[Tensor] = []
        for lateral, features in zip(self.lateral, reversed(maps), strict=True):
            level = lateral(features)
            merged.append(level + F.interpolate(merged[-1], scale_factor=2.0) if merged else level)
        return [output(level) for output, level in zip(self.output, merged, strict=True)]
