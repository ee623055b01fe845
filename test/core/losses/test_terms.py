"""The paper's own losses against plain loops over their equations."""

from itertools import pairwise, product

import pytest
import torch

from tpdnet_core.losses.line_iou import line_iou
from tpdnet_core.losses.orthogonality import orthogonality_loss
from tpdnet_core.losses.topology import literal_order_loss, order_loss, smoothness_loss

TAU = 5.0


@pytest.fixture(params=range(3))
def scene(request):
    """Two images of three true lanes, with noisy positives that cross and leave the image."""
    torch.manual_seed(request.param)
    true = 400 + torch.tensor([-430.0, -10, 10])[:, None] * torch.linspace(1, 0, 72) + torch.randn(2, 3, 72)
    labelled = (true >= 0) & (torch.arange(72) < torch.randint(40, 72, (2, 3, 1)))
    return true[:, :, None] + 8 * torch.randn(2, 3, 4, 72), torch.rand(2, 3, 4) < 0.6, true, labelled


def inside(x):
    return 0 <= x < 800


def test_smoothness_equals_eq_39(scene):
    xs, used, _, _ = scene
    for b, value in enumerate(smoothness_loss(xs, used)):
        squares = [
            (x[n + 1] - 2 * x[n] + x[n - 1]) ** 2
            for x in xs[b][used[b]].tolist()
            for n in range(1, 71)
            if all(map(inside, x[n - 1 : n + 2]))
        ]
        assert value.item() == pytest.approx(sum(squares) / len(squares), rel=1e-4)


def test_literal_order_equals_eq_43(scene):
    xs, used, _, _ = scene
    for b, value in enumerate(literal_order_loss(xs, used, TAU)):
        lanes = sorted(xs[b][used[b]].tolist(), key=lambda x: sum(filter(inside, x)) / sum(map(inside, x)))
        hinges = [
            max(0, TAU - (right[n] - left[n]))
            for left, right in pairwise(lanes)
            for n in range(72)
            if inside(left[n]) and inside(right[n])
        ]
        assert value.item() == pytest.approx(sum(hinges) / len(hinges), rel=1e-4)


def test_order_equals_the_loop_over_adjacent_true_lanes(scene):
    xs, used, true, labelled = scene
    values = order_loss(xs, used, true, labelled, TAU)
    for b, value in enumerate(values):
        hinges = [
            max(0, TAU - float(xs[b, g + 1, q, n] - xs[b, g, p, n]))
            for g, p, q, n in product(range(2), range(4), range(4), range(72))
            if used[b, g, p] and used[b, g + 1, q] and labelled[b, g, n] and labelled[b, g + 1, n]
            if true[b, g + 1, n] - true[b, g, n] >= TAU
        ]
        assert value.item() == pytest.approx(sum(hinges) / len(hinges), rel=1e-4)
    assert values.sum() > 0


def test_perfect_predictions_have_no_order_loss_even_at_a_fork(scene):
    _, used, true, labelled = scene
    true[:, 2, :20] = true[:, 1, :20]
    perfect = true[:, :, None].expand(-1, -1, 4, -1)
    assert order_loss(perfect, used, true, labelled, TAU).tolist() == [0, 0]
    assert (literal_order_loss(perfect, used, TAU) > 1).all()


def test_orthogonality_equals_eq_35():
    torch.manual_seed(0)
    geometry, classes = torch.rand(2, 3, 10, 4)
    total = sum(
        sum(float(geometry[b, m, i] * classes[b, m, j]) for m in range(10)) ** 2
        for b, i, j in product(range(3), range(4), range(4))
    )
    assert orthogonality_loss(geometry, classes).mean().item() == pytest.approx(total / (10 * 4) / (3 * 4**2))


def test_line_iou_equals_eq_47_with_negative_overlap():
    torch.manual_seed(0)
    ours, true = (100 * torch.rand(2, 72)).tolist()
    overlap = sum(min(a, b) + 15 - (max(a, b) - 15) for a, b in zip(ours, true, strict=True))
    union = sum(max(a, b) + 15 - (min(a, b) - 15) for a, b in zip(ours, true, strict=True))
    gap = (torch.tensor(ours) - torch.tensor(true)).abs()
    assert line_iou(gap, torch.full((72,), 30.0)).item() == pytest.approx(overlap / union, abs=1e-6)
