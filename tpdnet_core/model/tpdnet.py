"""TPDNet: backbone, pyramid and three stages of refinement (Eq. 4)."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tpdnet_core.config import Backbone, ModelConfig
from tpdnet_core.geometry import ROWS
from tpdnet_core.model.details import resampling
from tpdnet_core.model.finder import RoadFinder
from tpdnet_core.model.fpn import FeaturePyramid
from tpdnet_core.model.head import Candidates, DecoupledHead
from tpdnet_core.model.mobilenet import MobileNetV4
from tpdnet_core.model.priors import Lines, initial_priors
from tpdnet_core.model.reasoner import TopologyReasoner, relative_geometry
from tpdnet_core.model.resnet import BasicBlock, Bottleneck, ResNet
from tpdnet_core.model.roi_gather import RoiGather

CHANNELS = 64
STAGES = 3
DETAIL_PARTS = ("finder.", "head.details.", "head.from_bend.")
"""The tensors that only a detailed model has begin so."""
_FINDER_STRIDE = 16

_BACKBONES: dict[Backbone, Callable[[], ResNet | MobileNetV4]] = {
    "resnet18": lambda: ResNet(BasicBlock, (2, 2, 2, 2)),
    "resnet34": lambda: ResNet(BasicBlock, (3, 4, 6, 3)),
    "resnet101": lambda: ResNet(Bottleneck, (3, 4, 23, 3)),
    "mobilenetv4": MobileNetV4,
}


class Output(NamedTuple):
    """What the losses need."""

    stages: list[Candidates]
    segmentation: Tensor
    """(B, 2, H / 8, W / 8) logits: background, lane."""
    framing: Tensor | None = None
    """Of a detailed model; see `RoadFinder`."""


class TPDNet(nn.Module):
    """Takes (B, H, W, 3) uint8 BGR images of the input size."""

    sample_heights: Tensor
    to_samples: Tensor

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.config = config
        self.backbone = _BACKBONES[config.backbone]()
        self.pyramid = FeaturePyramid(self.backbone.channels, CHANNELS, config.backbone == "mobilenetv4")
        self.priors = nn.Parameter(initial_priors(config.priors))
        self.roi_gather = RoiGather(CHANNELS, config.samples, config.lane_taps, STAGES, config.dropout)
        self.reasoner = TopologyReasoner(CHANNELS, config.dropout) if config.reasoner else None
        self.head = DecoupledHead(
            CHANNELS, config.aspect, config.offset_knots, config.samples * config.detailed
        )
        cells = config.input_height // _FINDER_STRIDE, config.input_width // _FINDER_STRIDE
        self.finder = RoadFinder(CHANNELS, *cells) if config.detailed else None
        self.segmentation = nn.Conv2d(STAGES * CHANNELS, 2, 1)
        self.register_buffer("sample_heights", torch.linspace(0, 1, config.samples), persistent=False)
        self.register_buffer("to_samples", resampling(ROWS, config.samples), persistent=False)

    def forward(self, images: Tensor) -> Output:
        levels = self.levels(images)
        return Output(self.refine(levels), self._segment(levels), self.framing(levels))

    def framing(self, levels: list[Tensor]) -> Tensor | None:
        """(B, 3), or None unless the model is detailed."""
        return None if self.finder is None else self.finder(levels[1])

    def levels(self, images: Tensor) -> list[Tensor]:
        """The pyramid, coarsest first."""
        return self.pyramid(self.backbone(images))

    def refine(self, levels: list[Tensor]) -> list[Candidates]:
        """Each stage's candidates. Stage 1's geometry is computed once, for the whole batch."""
        start_y, start_x, theta = self.priors[None].unbind(dim=-1)
        lines = Lines(start_y, start_x, theta, torch.zeros_like(theta))
        full_precision = torch.autocast(levels[0].device.type, enabled=False)
        pooled: list[Tensor] = []
        stages: list[Candidates] = []
        bend: Tensor | None = None
        for stage, level in enumerate(levels):
            seen = lines.detach()
            xs = seen.xs(self.sample_heights, self.config.aspect)
            if bend is not None:
                with full_precision:
                    xs = xs + bend @ self.to_samples
            pooled.append(self.roi_gather.pool(stage, level, xs, self.sample_heights))
            features, along = self.roi_gather(stage, level, torch.cat(pooled, dim=1))
            if self.reasoner is not None:
                with full_precision:
                    geometry = relative_geometry(seen, seen.xs(self.head.heights, self.config.aspect))
                features = self.reasoner(features, geometry)
            with full_precision:
                stages.append(self.head(features.float(), lines, along, bend))
            lines = stages[-1].lines.detach()
            if self.config.detailed:
                bend = stages[-1].xs.detach() - lines.xs(self.head.heights, self.config.aspect)
            if stage == 0 and self.config.kept_candidates < self.config.priors:
                best = stages[0].margin.topk(self.config.kept_candidates, dim=1).indices
                lines, pooled = lines.take(best), [_take_pooled(pooled[0], best)]
                bend = None if bend is None else bend.gather(1, best[..., None].expand(-1, -1, ROWS))
        return stages

    def _segment(self, levels: list[Tensor]) -> Tensor:
        """A 1x1 conv over the resized, joined levels. It is linear, so it runs before the resizing."""
        size = levels[-1].shape[-2:]
        parts = zip(levels, self.segmentation.weight.chunk(STAGES, dim=1), strict=True)
        logits = [
            F.interpolate(F.conv2d(level, weight).float(), size, mode="bilinear") for level, weight in parts
        ]
        assert self.segmentation.bias is not None
        return torch.stack(logits).sum(dim=0) + self.segmentation.bias[:, None, None]


def _take_pooled(pooled: Tensor, index: Tensor) -> Tensor:
    """The (B, C, M, S) samples of the candidates at a (B, n) index."""
    batch, channels, count, samples = pooled.shape
    rows = pooled.permute(0, 2, 3, 1).reshape(batch * count, samples, channels)
    first = count * torch.arange(batch, device=index.device)[:, None]
    taken = rows.index_select(0, (index + first).flatten())
    return taken.view(batch, -1, samples, channels).permute(0, 3, 1, 2)
