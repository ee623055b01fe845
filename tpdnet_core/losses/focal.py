"""The focal loss, with gamma 2."""

from torch import Tensor
from torch.nn import functional as F

ALPHA = 0.25


def focal(margin: Tensor) -> Tensor:
    """The loss of a sample whose true class leads the other by `margin` logits."""
    return (-margin).sigmoid().square() * F.softplus(-margin)
