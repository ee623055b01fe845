"""Whether images are raw or rectified. No message says so, but their topic and CameraInfo may show it."""

import math
import re
from typing import Any

from tpdnet_core.road.camera import Camera, info_numbers

_RECTIFIED_TOPIC = re.compile(r"(?<![a-z])(rect|rectified|undistorted)(?![a-z])")
_OFF_CENTRE_WIDTHS = 0.04


def camera_of_images(info: Any, topic: str, rectified: bool) -> tuple[Camera, str]:
    """The camera that took the images, and in words which kind they are taken for, and why.

    `rectified` settles it where it is true. TpdnetError says why `info` is unusable.
    """
    if rectified:
        return Camera.from_info(info, rectified=True), "rectified, as stated"
    if is_named_rectified(info, topic):
        return Camera.from_info(info, rectified=True), "rectified, by the topic's name"
    if _only_p_is_centred(info):
        return Camera.from_info(info, rectified=True), "rectified, since only P fits the image's size"
    return Camera.from_info(info), "raw"


def is_named_rectified(info: Any, topic: str) -> bool:
    """Whether the topic's name says so, and `info` has a P to go by."""
    return bool(_RECTIFIED_TOPIC.search(topic.lower()) and info_numbers(info, "P").any())


def _only_p_is_centred(info: Any) -> bool:
    """Rectifying keeps the view. So where K's centre is far off and P's is not, K is of a larger image."""
    k, p = info_numbers(info, "K", 9), info_numbers(info, "P")
    if len(p) != 12 or p[0] <= 0 or k[0] <= 0:
        return False
    middle = (info.width / 2, info.height / 2)
    return math.dist(k[[2, 5]], middle) - math.dist(p[[2, 6]], middle) > _OFF_CENTRE_WIDTHS * info.width
