"""TPR against plain loops over Eq. 10-26."""

import math

import pytest
import torch
from torch.nn import functional as F

from tpdnet_core.model.priors import Lines
from tpdnet_core.model.reasoner import TopologyReasoner, relative_geometry

HEIGHTS = torch.linspace(0, 1, 72)


def random_lines(batch, count):
    start_y, start_x, theta, length = torch.rand(4, batch, count)
    theta[:, 0], start_x[:, 1], theta[:, 1] = 0.0, 1.5, 0.5  # one flat, one wholly outside
    return Lines(start_y / 2, start_x, theta, length)


def phi_by_the_equations(lines, xs, b, i, j):
    a, c = xs[b, i].clamp(-1, 2).tolist(), xs[b, j].clamp(-1, 2).tolist()
    omega = [n for n in range(72) if 0 <= a[n] <= 1 and 0 <= c[n] <= 1]
    count = max(len(omega), 1)
    dy, dx, dtheta, dlength = (float(field[b, j] - field[b, i]) for field in lines)
    signed = sum(c[n] - a[n] for n in omega) / count
    absolute = sum(abs(c[n] - a[n]) for n in omega) / count
    angle = [dtheta, math.sin(math.pi * dtheta), math.cos(math.pi * dtheta)]
    return torch.tensor(
        [dx, dy, *angle, dlength, signed, absolute, c[0] - a[0], c[71] - a[71], len(omega) / 72]
    )


def reasoner_by_the_equations(module, features, phi):
    q, k, v = (features @ weight.T for weight in module.to_qkv.weight.chunk(3))
    updated = []
    for i in range(len(features)):
        embeddings = [module.encoder(phi[:, i, j]) for j in range(len(features))]
        heads = []
        for h in range(4):
            part = slice(16 * h, 16 * h + 16)
            logits = [
                q[i, part] @ k[j, part] / 4 + (module.to_bias.weight @ e)[h] for j, e in enumerate(embeddings)
            ]
            affinity = torch.stack(logits).exp() / torch.stack(logits).exp().sum()
            messages = [v[j, part] + (module.to_message.weight @ e)[part] for j, e in enumerate(embeddings)]
            heads.append(sum(a * message for a, message in zip(affinity, messages, strict=True)))
        attended = F.layer_norm(features[i] + module.to_output.weight @ torch.cat(heads), (64,))
        updated.append(F.layer_norm(attended + module.feed_forward(attended), (64,)))
    return torch.stack(updated)


@pytest.mark.parametrize("seed", range(3))
def test_relative_geometry_equals_the_loop(seed):
    torch.manual_seed(seed)
    lines = random_lines(2, 7)
    xs = lines.xs(HEIGHTS, 0.4)
    phi = relative_geometry(lines, xs)
    for b, i, j in torch.cartesian_prod(torch.arange(2), torch.arange(7), torch.arange(7)):
        torch.testing.assert_close(
            phi[b, :, i, j], phi_by_the_equations(lines, xs, b, i, j), atol=3e-5, rtol=0
        )


@pytest.mark.parametrize("geometries", [1, 3], ids=["shared by the batch", "per image"])
@torch.no_grad()
def test_reasoner_equals_the_loop(geometries):
    torch.manual_seed(geometries)
    module = TopologyReasoner(64, dropout=0.1).eval()
    lines, features = random_lines(geometries, 6), torch.randn(3, 6, 64)
    phi = relative_geometry(lines, lines.xs(HEIGHTS, 0.4))
    result = module(features, phi)
    for b in range(3):
        expected = reasoner_by_the_equations(module, features[b], phi[b % geometries])
        torch.testing.assert_close(result[b], expected, atol=1e-5, rtol=0)
