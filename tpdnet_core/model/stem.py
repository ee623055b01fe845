"""A backbone's first convolution."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

_IMAGENET_MEAN_BGR = (0.406, 0.456, 0.485)
_IMAGENET_STD_BGR = (0.225, 0.224, 0.229)


class Stem(nn.Conv2d):
    """Takes (B, H, W, 3) uint8 BGR images, and halves their size.

    Its kernel is stored as ImageNet weights have it, for RGB. Flipping that is far cheaper than flipping
    each image.
    """

    mean: Tensor
    std: Tensor

    def __init__(self, outputs: int, kernel: int) -> None:
        super().__init__(3, outputs, kernel, 2, kernel // 2, bias=False)
        for name, shares in (("mean", _IMAGENET_MEAN_BGR), ("std", _IMAGENET_STD_BGR)):
            self.register_buffer(name, 255 * torch.tensor(shares)[:, None, None], persistent=False)

    def forward(self, images: Tensor) -> Tensor:
        normalized = (images.to(self.weight.dtype).permute(0, 3, 1, 2) - self.mean) / self.std
        return F.conv2d(normalized, self.weight.flip(1), self.bias, self.stride, self.padding)
