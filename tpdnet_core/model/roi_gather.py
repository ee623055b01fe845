"""ROIGather: one feature vector for each candidate, from along it and from the whole image (Eq. 5-7)."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

_POOLED_CHANNELS = 48
_CONTEXT_SIZE = (10, 25)


def _along_lane(inputs: int, outputs: int, taps: int) -> nn.Sequential:
    conv = nn.Conv2d(inputs, outputs, (1, taps), padding=(0, taps // 2), bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class RoiGather(nn.Module):
    """Only the convolutions along the lane belong to a stage; the rest is shared."""

    def __init__(self, channels: int, samples: int, taps: int, stages: int, dropout: float) -> None:
        super().__init__()
        self.reduce = nn.ModuleList(_along_lane(channels, _POOLED_CHANNELS, taps) for _ in range(stages))
        self.fuse = nn.ModuleList(
            _along_lane(_POOLED_CHANNELS * (t + 1), channels, taps) for t in range(stages)
        )
        self.flatten = nn.Sequential(
            nn.Linear(channels * samples, channels), nn.LayerNorm(channels), nn.ReLU()
        )
        self.gamma = nn.Parameter(torch.zeros(()))
        self.dropout = nn.Dropout(dropout)

    def pool(self, stage: int, level: Tensor, xs: Tensor, heights: Tensor) -> Tensor:
        """Sample a (B, C, h, w) level at (B or 1, M, S) xs and (S,) heights, giving (B, 48, M, S).

        Later stages reuse the result.
        """
        grid = torch.stack([2 * xs - 1, (1 - 2 * heights).expand_as(xs)], dim=-1)
        samples = F.grid_sample(level.float(), grid.expand(level.shape[0], -1, -1, -1), align_corners=True)
        return self.reduce[stage](samples.to(level.dtype).contiguous(memory_format=torch.channels_last))

    def forward(self, stage: int, level: Tensor, pooled: Tensor) -> tuple[Tensor, Tensor]:
        """(B, M, C) features, and (B, M, S, C) ones for each sample.

        `pooled` holds the samples of stages 0..`stage`, joined along the channels.
        """
        along = self.fuse[stage](pooled).permute(0, 2, 3, 1)
        lanes = self.flatten(along.flatten(2))
        context = F.interpolate(level, _CONTEXT_SIZE).flatten(2)
        weights = (lanes @ context * lanes.shape[-1] ** -0.5).softmax(dim=-1)
        return lanes + self.dropout(self.gamma * (weights @ context.transpose(1, 2))), along
