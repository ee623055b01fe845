"""Decoded pictures as upright 8-bit BGR."""

from fractions import Fraction
from typing import Any

import av
import av.filter
import cv2
import numpy as np

from tpdnet_core.errors import TpdnetError
from tpdnet_core.lane import Image

_TURNS = {90: cv2.ROTATE_90_COUNTERCLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_CLOCKWISE}


class PictureConverter:
    """Serves one thread. Unlike `VideoFrame.reformat`, a filter graph reuses the memory of its images."""

    def __init__(self) -> None:
        self._graph: Any = None
        self._layout: tuple[int, int, str] | None = None

    def __call__(self, picture: av.VideoFrame) -> Image:
        try:
            if (layout := (picture.width, picture.height, picture.format.name)) != self._layout:
                self._graph, self._layout = _graph_for(picture), layout
            self._graph.push(picture)
            image = self._graph.pull().to_ndarray()
        except av.FFmpegError as error:
            raise TpdnetError(f"the picture cannot be converted: {error.strerror}") from error
        turn = _TURNS.get(picture.rotation % 360)
        return np.ascontiguousarray(image if turn is None else cv2.rotate(image, turn), np.uint8)


def _graph_for(picture: av.VideoFrame) -> Any:
    graph: Any = av.filter.Graph()
    graph.threads = 1
    size = {"width": picture.width, "height": picture.height}
    source = graph.add_buffer(**size, format=picture.format, time_base=Fraction(1))
    graph.link_nodes(source, graph.add("format", "bgr24"), graph.add("buffersink")).configure()
    return graph
