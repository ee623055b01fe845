"""The trunk of MobileNetV4-Conv-S (Qin et al., 2024), named so that its ImageNet weights load as they are."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tpdnet_core.model.stem import Stem

# Per block: kernel of the depthwise conv before the expansion, kernel of the one inside it (0: none),
# and the expanded width.
_STRIDE_16 = [(5, 5, 192), (0, 3, 192), (0, 3, 192), (0, 3, 192), (0, 3, 192), (3, 0, 384)]
_STRIDE_32 = [(3, 3, 576), (5, 5, 512), (0, 5, 512), (0, 5, 384), (0, 3, 512), (0, 3, 512)]


class _Plain(nn.Module):
    def __init__(self, inputs: int, outputs: int, kernel: int, stride: int = 1) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
        self.bn1 = nn.BatchNorm2d(outputs)

    def forward(self, x: Tensor) -> Tensor:
        return F.relu_(self.bn1(self.conv(x)))


class _WideDepthwise(nn.Conv2d):
    """On a CPU, the gradient of a large or strided depthwise kernel is many times faster in float32."""

    def forward(self, x: Tensor) -> Tensor:
        if not (x.is_cpu and x.dtype == torch.bfloat16):
            return super().forward(x)
        with torch.autocast("cpu", enabled=False):
            return super().forward(x.float()).to(x.dtype)


def _unit(inputs: int, outputs: int, kernel: int, stride: int = 1, *, relu: bool) -> nn.Sequential:
    """Pointwise for a kernel of 1, depthwise for a larger one, and nothing for 0."""
    unit = nn.Sequential()
    if kernel:
        groups = inputs if kernel > 1 else 1
        conv = _WideDepthwise if kernel > 3 or stride > 1 else nn.Conv2d
        unit.conv = conv(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False)
        unit.bn = nn.BatchNorm2d(outputs)
        if relu:
            unit.relu = nn.ReLU(inplace=True)
    return unit


class _InvertedBottleneck(nn.Module):
    def __init__(self, inputs: int, outputs: int, before: int, inside: int, width: int) -> None:
        super().__init__()
        self.residual = inputs == outputs
        self.dw_start = _unit(inputs, inputs, before, relu=False)
        self.pw_exp = _unit(inputs, width, 1, relu=True)
        self.dw_mid = _unit(width, width, inside, 1 if self.residual else 2, relu=True)
        self.pw_proj = _unit(width, outputs, 1, relu=False)

    def forward(self, x: Tensor) -> Tensor:
        y = self.pw_proj(self.dw_mid(self.pw_exp(self.dw_start(x))))
        return x + y if self.residual else y


def _stage(inputs: int, outputs: int, blocks: list[tuple[int, int, int]]) -> nn.Sequential:
    return nn.Sequential(
        *(_InvertedBottleneck(outputs if i else inputs, outputs, *block) for i, block in enumerate(blocks))
    )


class MobileNetV4(nn.Module):
    """Images to feature maps at strides 8, 16 and 32."""

    def __init__(self) -> None:
        super().__init__()
        self.conv_stem, self.bn1 = Stem(32, 3), nn.BatchNorm2d(32)
        self.blocks = nn.ModuleList(
            [
                nn.Sequential(_Plain(32, 32, 3, 2), _Plain(32, 32, 1)),
                nn.Sequential(_Plain(32, 96, 3, 2), _Plain(96, 64, 1)),
                _stage(64, 96, _STRIDE_16),
                _stage(96, 128, _STRIDE_32),
            ]
        )
        self.channels = [64, 96, 128]

    def stages(self) -> list[nn.Module]:
        """The parts at strides 2, 4, 8, 16 and 32."""
        return [nn.ModuleList([self.conv_stem, self.bn1]), *self.blocks]

    def forward(self, images: Tensor) -> list[Tensor]:
        maps = [F.relu_(self.bn1(self.conv_stem(images)))]
        for stage in self.blocks:
            maps.append(stage(maps[-1]))
        return maps[-3:]
