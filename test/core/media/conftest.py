import cv2
import numpy as np
import pytest


@pytest.fixture(scope="session")
def pan():
    """60 frames that each differ, and that an encoder builds from one another."""
    coarse = np.random.default_rng(0).integers(0, 256, (16, 60, 3), dtype=np.uint8)
    wide = cv2.resize(coarse, (360, 96), interpolation=cv2.INTER_CUBIC)
    return [np.ascontiguousarray(wide[:, 3 * index : 3 * index + 128]) for index in range(60)]
