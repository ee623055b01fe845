import cv2
import numpy as np
import pytest

from tpdnet_core import Lane
from tpdnet_core.media.bag.reader import Bag
from tpdnet_core.media.bag.writer import write_bag
from tpdnet_core.messages.builder import DEFINITIONS
from tpdnet_core.recordings.evaluate_bag.run import Model
from tpdnet_core.synthetic.bag import write_drive_bag
from tpdnet_core.synthetic.drive import Drive


@pytest.fixture(scope="package")
def drive():
    return Drive(seed=3, frames=20, fps=10, width=480, height=270, lane_change=False)


@pytest.fixture(scope="package")
def truth(drive):
    return list(drive)


@pytest.fixture(scope="package")
def bag(drive, tmp_path_factory):
    path = tmp_path_factory.mktemp("bags") / "drive"
    write_drive_bag(path, drive, raw=True)
    return path


@pytest.fixture(scope="package")
def model(truth):
    """Makes a model that knows the true lanes. `spoil(frame index, lanes)` gives it known faults."""

    def make(spoil=lambda index, lanes: lanes, name="oracle"):
        def detect(image, horizon_px):
            index = int(np.argmin([cv2.norm(image, frame.image, cv2.NORM_L1) for frame in truth]))
            return spoil(index, [Lane(lane.points, 0.9, lane.type) for lane in truth[index].lanes])

        return Model(detect, name, "a table of true lanes", 0.5)

    return make


@pytest.fixture
def rewrite(bag, tmp_path):
    """Copies the bag. `change(topic, index, message)` edits in place, and returns the topic or None."""

    def copy(change, name="changed"):
        source, seen = Bag(bag, DEFINITIONS), {}
        with write_bag(tmp_path / name, DEFINITIONS) as target:
            for record in source.records(source.topics):
                seen[record.topic] = seen.get(record.topic, -1) + 1
                message = source.deserialize(record)
                if topic := change(record.topic, seen[record.topic], message):
                    target.write(topic, message, record.recorded_ns)
        return tmp_path / name

    return copy
