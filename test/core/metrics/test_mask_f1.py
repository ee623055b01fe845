from itertools import pairwise

import cv2
import numpy as np
import pytest
from scipy.interpolate import CubicSpline

from tpdnet_core.metrics.mask_f1 import (
    CLOSE_CALL,
    CULANE_RULE,
    curvelanes_rule,
    lane_ious,
    match,
    scaled_rule,
)
from tpdnet_core.metrics.splines import culane_pixels, curvelanes_pixels
from tpdnet_core.metrics.thick_lines import band_ious


def spline(points, samples_of):
    chords = np.linalg.norm(np.diff(points, axis=0), axis=1)
    knots = np.concatenate([[0], np.cumsum(chords)])
    along = np.concatenate([start + samples_of(chord) for start, chord in zip(knots, chords, strict=False)])
    return np.vstack([CubicSpline(knots, points, bc_type="natural")(along), points[-1]])


def plain_culane(points):
    points = points.astype(np.float32).astype(float)
    dense = spline(points, lambda chord: chord * np.arange(50) / 50) if len(points) > 2 else points
    return np.rint(dense.astype(np.float32)).astype(int)


def plain_curvelanes(points):
    return spline(points, np.arange).astype(int)


def plain_ious(true, predicted, rule, pixels_of):
    """The protocols' own words: every segment drawn on a whole canvas."""
    masks = []
    for points in (*true, *predicted):
        mask = np.zeros((rule.canvas.height, rule.canvas.width), np.uint8)
        for start, end in pairwise(pixels_of(points / rule.divisor).tolist()):
            cv2.line(mask, start, end, 1, rule.canvas.line_px)
        masks.append(mask)
    ones, others = masks[: len(true)], masks[len(true) :]
    return np.array(
        [[np.count_nonzero(a & b) / max(np.count_nonzero(a | b), 1) for b in others] for a in ones]
    )


def random_lanes(rng):
    """A lane and two near misses. Some leave the canvas, run backwards or turn back."""
    ys = np.linspace(rng.uniform(450, 640), rng.uniform(-20, 300), rng.choice([2, 3, 12, 30]))
    xs = (
        rng.uniform(-100, 1740) + rng.uniform(-3, 3) * (ys - 400) + rng.uniform(-3e-3, 3e-3) * (ys - 400) ** 2
    )
    base = np.column_stack([xs, ys])
    return [
        (base + rng.normal(0, 4, 2) + rng.normal(0, noise, base.shape))[:: rng.choice([1, -1])]
        for noise in (0.1, 0.5, rng.choice([1, 12]))
    ]


@pytest.mark.parametrize(
    ("rule", "pixels_of"), [(CULANE_RULE, plain_culane), (curvelanes_rule(1640, 590), plain_curvelanes)]
)
def test_shortcuts_give_what_plain_drawing_gives(rule, pixels_of):
    rng = np.random.default_rng(0)
    banded = 0
    for _ in range(60):
        true, *predicted = random_lanes(rng)
        expected = plain_ious([true], predicted, rule, pixels_of)
        found = lane_ious([true], predicted, rule)
        assert found == pytest.approx(expected, abs=CLOSE_CALL)
        assert match(found)[0] == match(expected)[0]
        pixels = [rule.pixels(lane / rule.divisor) for lane in (true, *predicted)]
        banded += band_ious(pixels[:1], pixels[1:], rule.canvas) is not None
    assert 15 < banded < 60


@pytest.mark.parametrize("pixels", [culane_pixels, curvelanes_pixels])
def test_repeated_points_change_nothing(pixels):
    points = np.array([[10.0, 200], [40, 150], [90, 120]])
    np.testing.assert_array_equal(pixels(points[[0, 0, 1, 1, 2]]), pixels(points))
    assert pixels(points[[0, 0, 0]]).T.tolist() == [[10, 200]] * 2


def test_short_and_off_canvas_lanes_count_but_never_match():
    lanes = [np.empty((0, 2)), np.array([[800.0, 500]]), np.array([[-900.0, 500], [-800, 300]])]
    counts, hits = match(lane_ious(lanes, lanes, CULANE_RULE))
    assert (counts.true, counts.predicted, counts.f1, len(hits)) == (3, 3, 0, 0)


def test_matching_maximises_the_total_before_a_strict_threshold():
    assert match(np.array([[0.6, 0.45], [0.45, 0.0]]))[0].f1 == 0
    counts, hits = match(np.array([[0.5, 0, 0], [0, 0, 0.76]]))
    assert hits.tolist() == [[1, 2]]
    assert counts.at(0.75) == {"tp": 1, "fp": 2, "fn": 1, "precision": 1 / 3, "recall": 0.5, "f1": 0.4}
    assert counts.mf1 == pytest.approx(0.4 * 6 / 10)


@pytest.mark.parametrize("size", [(320, 240), (3840, 2160), (720, 1280)])
def test_the_scaled_rule_does_not_depend_on_the_resolution(size):
    true = np.array([[0.5, 1.0], [0.5, 0.3]]) * size
    iou = lane_ious([true], [true + np.array([10 / 1640 * size[0], 0])], scaled_rule(*size))
    assert iou[0, 0] == pytest.approx(21 / 41, abs=0.01)
    assert scaled_rule(1640, 590) == CULANE_RULE
