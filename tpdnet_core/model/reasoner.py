"""TPR, the Topology-aware Perception Reasoner (Eq. 8-26)."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tpdnet_core.model.priors import Lines

GEOMETRY_TERMS = 11
_HEADS = 4


def relative_geometry(lines: Lines, xs: Tensor) -> Tensor:
    """Phi of Eq. 10-17, as (B, 11, M, M), from lines and their (B, M, N) xs. [..., i, j] is j seen from i."""

    def difference(value: Tensor) -> Tensor:
        return value[:, None, :] - value[:, :, None]

    xs = xs.clamp(-1, 2)
    inside = ((xs >= 0) & (xs <= 1)).float()
    masked = xs * inside
    shared = inside @ inside.transpose(1, 2)
    sums = inside @ masked.transpose(1, 2)  # [i, j]: the sum of j's xs over the rows both have
    # The distance over all rows also counts each x that has no partner; take those out again.
    distance = (masked[:, None] - masked[:, :, None]).abs().sum(dim=-1)
    unpartnered = masked.sum(dim=-1)[:, None, :] - sums
    count = shared.clamp(min=1)
    theta = difference(lines.theta)
    terms = [
        difference(lines.start_x),
        difference(lines.start_y),
        theta,
        torch.sin(math.pi * theta),
        torch.cos(math.pi * theta),
        difference(lines.length),
        (sums - sums.transpose(1, 2)) / count,
        (distance - unpartnered - unpartnered.transpose(1, 2)) / count,
        difference(xs[..., 0]),
        difference(xs[..., -1]),
        shared / xs.shape[-1],
    ]
    return torch.stack(terms, dim=1)


class TopologyReasoner(nn.Module):
    """Attention among candidates, in which their relative geometry is both bias and message."""

    def __init__(self, channels: int, dropout: float) -> None:
        super().__init__()
        self.encoder = nn.Sequential(
            nn.Linear(GEOMETRY_TERMS, channels), nn.ReLU(), nn.Linear(channels, channels), nn.ReLU()
        )
        self.to_bias = nn.Linear(channels, _HEADS, bias=False)
        self.to_message = nn.Linear(channels, channels, bias=False)
        self.to_qkv = nn.Linear(channels, 3 * channels, bias=False)
        self.to_output = nn.Linear(channels, channels, bias=False)
        self.feed_forward = nn.Sequential(
            nn.Linear(channels, 2 * channels), nn.ReLU(), nn.Linear(2 * channels, channels)
        )
        with torch.no_grad():  # Start near the identity: early messages drown what tells candidates apart.
            for parameter in (self.to_output.weight, *self.feed_forward[-1].parameters()):
                parameter.mul_(0.1)
        self.attention_norm = nn.LayerNorm(channels)
        self.output_norm = nn.LayerNorm(channels)
        self.dropout = nn.Dropout(dropout)

    def forward(self, features: Tensor, geometry: Tensor) -> Tensor:
        """Update (B, M, D) features. `geometry` is (B, 11, M, M), or (1, 11, M, M) for the whole batch."""
        batch, count, channels = features.shape
        planes = geometry.to(features.dtype, memory_format=torch.channels_last)
        planes = _per_pair(self.encoder[2], _per_pair(self.encoder[0], planes).relu_()).relu_()  # Eq. 18
        relations = planes.permute(0, 2, 3, 1)
        q, k, v = self.to_qkv(features).view(batch, count, 3, _HEADS, -1).permute(2, 0, 3, 1, 4).unbind()
        logits = q @ k.transpose(2, 3) * (channels // _HEADS) ** -0.5
        affinity = (logits + _per_pair(self.to_bias, planes)).softmax(dim=-1)  # Eq. 21-22

        # Eq. 23 is linear in u, so W_u is applied after the weighted mean: u itself is never built.
        if relations.shape[0] == 1:
            by_lane = affinity.permute(2, 0, 1, 3).reshape(count, batch * _HEADS, count)
            mean = (by_lane @ relations[0]).view(count, batch, _HEADS, channels).permute(1, 2, 0, 3)
        else:
            mean = (affinity.transpose(1, 2) @ relations).transpose(1, 2)
        per_head = self.to_message.weight.view(_HEADS, -1, channels).transpose(1, 2)
        messages = (affinity @ v + mean @ per_head).transpose(1, 2).flatten(2)

        features = self.attention_norm(features + self.dropout(self.to_output(messages)))  # Eq. 24-25
        return self.output_norm(features + self.dropout(self.feed_forward(features)))  # Eq. 26


def _per_pair(layer: nn.Module, planes: Tensor) -> Tensor:
    """A linear layer on (B, C, M, M). As a convolution it is fused with its neighbours, and can be int8."""
    assert isinstance(layer, nn.Linear)
    return F.conv2d(planes, layer.weight[..., None, None], layer.bias)
