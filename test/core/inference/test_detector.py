"""The shipped weights, through the public interface."""

import os
import subprocess
import sys
from itertools import islice

import cv2
import numpy as np
import pytest

from tpdnet_core import LaneDetector, LaneType, TpdnetError
from tpdnet_core.data.labels import open_labels
from tpdnet_core.evaluation.dataset import evaluate
from tpdnet_core.export.agreement import agreement
from tpdnet_core.geometry import x_extended, xs_at
from tpdnet_core.inference.runtimes.network import Network
from tpdnet_core.inference.runtimes.torch_runtime import TorchRuntime
from tpdnet_core.media.sources import open_frames
from tpdnet_core.model.weights import Weights
from tpdnet_core.synthetic.drive import Drive


@pytest.fixture(scope="module")
def detector():
    return LaneDetector.load(device="cpu")


@pytest.fixture(scope="module")
def frames():
    drive = Drive(seed=3, frames=100, lane_change=False, traffic=False)
    return [drive[i] for i in range(0, 100, 20)]


@pytest.mark.parametrize("size", [(548, 412), (1280, 720), (1920, 1080), (3840, 2160), (720, 1280)])
def test_lanes_are_in_source_pixels_at_any_size(detector, frames, size):
    scale = np.divide(size, (1280, 720))
    found = detector(cv2.resize(frames[0].image, size))
    ys = np.array([450.0, 550])
    for true in (lane for lane in frames[0].lanes if abs(lane.position) == 1):
        gaps = [np.abs(xs_at(lane.points / scale, ys) - xs_at(true.points, ys)).max() for lane in found]
        assert np.nanmin(gaps) < 15


def test_openvino_and_half_precision_agree_with_torch(detector, frames):
    weights, images = Weights.read(), [frame.image for frame in frames]
    reference, half = LaneDetector.load(weights, "torch"), TorchRuntime(weights)
    half._network = Network(weights, half=True)
    for other in (detector, LaneDetector(weights.config, half)):
        result = agreement(reference, other, images)
        assert result.f1 == 1
        assert result.gap_px < 1


def test_a_batch_of_mixed_sizes_gives_each_images_own_lanes(frames):
    reference = LaneDetector.load(device="torch")
    images = [frames[0].image, frames[3].image[::2, ::2]]
    for image, lanes in zip(images, reference.detect_batch(images), strict=True):
        assert lanes
        for one, other in zip(lanes, reference(image), strict=True):
            np.testing.assert_allclose(one.points, other.points, atol=0.05)


def test_blank_frames_and_noise_have_no_lanes(detector):
    rng = np.random.default_rng(0)
    blanks = [np.full((720, 1280, 3), level, np.uint8) for level in (0, 60, 128, 255)]
    noises = [rng.integers(0, 256, (side, 2 * side, 3), dtype=np.uint8) for side in (1, 30, 240, 720)]
    assert detector.detect_batch(blanks + noises) == [[]] * 8


@pytest.mark.parametrize(
    "image", [None, np.zeros((9, 9), np.uint8), np.zeros((9, 9, 3)), np.zeros((0, 9, 3), np.uint8)]
)
def test_what_is_not_a_bgr_image_is_an_error(detector, image):
    with pytest.raises(TpdnetError, match="expected"):
        detector(image)


def test_the_shipped_weights_need_no_torch_and_no_network_and_send_no_telemetry():
    script = (
        "import os, sys\n"
        "events = []\n"
        "def watch(event, args):\n"
        "    if event in ('socket.connect', 'socket.getaddrinfo'): events.append(event)\n"
        "    if event == 'import' and args[0] == 'openvino':\n"
        "        events.append(os.environ.get('OPENVINO_TELEMETRY_OPTOUT'))\n"
        "sys.addaudithook(watch)\n"
        "from tpdnet_core import LaneDetector\n"
        "LaneDetector.load(device='cpu')\n"
        "print(events, 'torch' in sys.modules)\n"
    )
    environment = {key: value for key, value in os.environ.items() if "TELEMETRY" not in key}
    assert (
        subprocess.check_output([sys.executable, "-c", script], env=environment, text=True) == "['1'] False\n"
    )


def test_the_score_on_real_validation_frames(detector, real_data):
    assert evaluate(detector, open_labels(real_data / "tusimple", "test")).f1 >= 0.95


FRAMINGS = {
    "as filmed": lambda image: image,
    "top cut": lambda image: image[135:],
    "top padded": lambda image: np.pad(image, ((135, 0), (0, 0), (0, 0))),
    "grey": lambda image: cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR),
}


@pytest.mark.parametrize("framing", FRAMINGS)
def test_both_ego_lines_and_their_types_on_an_unseen_camera(detector, real_data, framing):
    both, typed = [], []
    for frame in islice(open_frames(real_data / "video" / "solidWhiteRight.mp4"), 0, None, 3):
        image = FRAMINGS[framing](frame.image)
        bottoms = [(x_extended(lane.points, len(image) - 1), lane.type) for lane in detector(image)]
        # Where the paint meets the bottom edge, throughout the clip.
        left, right = (
            [kind for x, kind in bottoms if low < x < high] for low, high in ((80, 260), (760, 940))
        )
        both.append(bool(left and right))
        typed.append((left, right) == ([LaneType.DASHED], [LaneType.SOLID]))
    assert np.mean(both) >= 0.99
    assert np.mean(typed) >= 0.95
