from pathlib import Path

import cv2
import numpy as np
import pytest

from tpdnet_core import Lane
from tpdnet_core.config_files import load_config
from tpdnet_core.data.road_facts import RoadFacts
from tpdnet_core.data.sample import Sample
from tpdnet_core.framing import Framing
from tpdnet_core.losses.truth import UNKNOWN
from tpdnet_core.training.augment import augment
from tpdnet_core.training.targets import encode

PLAIN = ["augment.colour=0", "augment.degrade=0", "augment.bonnet=0"]
YS = np.linspace(359, 170, 20)
LANES = tuple(Lane(np.c_[300 + slope * (YS - 150), YS]) for slope in (-1.2, 1.3))


def augmented(seed, preset="small", overrides=(), facts=None):
    image = np.zeros((360, 640, 3), np.uint8)
    cv2.polylines(image, [lane.points.astype(np.int32) for lane in LANES], False, (255, 255, 255), 7)
    config = load_config([preset], [*PLAIN, *overrides])
    return augment(image, Sample(Path("a.jpg"), LANES, facts=facts), config, np.random.default_rng(seed))


@pytest.mark.parametrize("preset", ["small", "resnet18"])
@pytest.mark.parametrize("seed", range(8))
def test_labels_stay_on_their_paint(seed, preset):
    frame = augmented(seed, preset)
    height, width = frame.image.shape[:2]
    unit = frame.view.to_unit(np.concatenate([lane.points[3:-3] for lane in frame.lanes]))
    x, up = unit[((unit > 0) & (unit < 1)).all(axis=1)].T
    assert len(x) > 30
    assert (
        frame.image[((1 - up) * (height - 1)).astype(int), (x * (width - 1)).astype(int)] > 170
    ).mean() > 0.95


def test_labels_that_state_no_horizon_get_the_detectors_windows():
    frames = [augmented(seed, overrides=["augment.bend=0", "augment.shear=0.05"]) for seed in range(30)]
    for frame in frames:
        assert frame.framing[:2] == pytest.approx(Framing.of_lanes(frame.lanes)[:2], abs=1)
        assert not frame.near_is_known
    horizons = [frame.framing.horizon_px / frame.view.bottom_px for frame in frames]
    assert np.median(horizons) == pytest.approx(0.2, abs=0.05), "the frame has it at 0.42"


def test_rows_are_unseen_under_a_bonnet_and_unknown_where_the_labels_do_not_tell():
    def near_rows_seen(frame):
        return np.mean([t.seen[t.labelled][:2] for t in encode(frame.lanes, frame.view, 0.5, frame.hidden)])

    clear = RoadFacts(near_row=359, hidden=[])
    steady = ["augment.shear=0", "augment.rotation_deg=0", "augment.bend=0"]
    assert near_rows_seen(augmented(0, overrides=steady)) == UNKNOWN
    assert near_rows_seen(augmented(0, overrides=steady, facts=clear)) == 1
    covered = augmented(0, overrides=[*steady, "augment.bonnet=1"], facts=clear)
    assert near_rows_seen(covered) < 0.5
    assert covered.framing.near_px < covered.view.bottom_px - 5


@pytest.mark.parametrize("seed", range(4))
def test_every_degradation_keeps_the_shape(seed):
    image = augmented(seed, overrides=["augment.degrade=1", "augment.colour=1", "augment.bonnet=1"]).image
    assert (image.shape, image.dtype) == ((224, 448, 3), np.uint8)
