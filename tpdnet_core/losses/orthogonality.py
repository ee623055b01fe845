"""TDH's orthogonality loss (Eq. 34-35)."""

from torch import Tensor


def orthogonality_loss(geometry_features: Tensor, class_features: Tensor) -> Tensor:
    """(B,), from the two branches' (B, M, d) features, with Z = M d."""
    _, count, depth = geometry_features.shape
    return (geometry_features.transpose(1, 2) @ class_features).square().mean(dim=(1, 2)) / (count * depth)
