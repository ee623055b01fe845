"""A video of the frames that were played, with the node's answers drawn in."""

import threading
from collections import deque
from collections.abc import Iterable
from functools import partial
from typing import Any

from rclpy.node import Node

from tpdnet_core.media.bag.reader import stamp_ns
from tpdnet_core.media.overlay import draw_lanes
from tpdnet_core.media.video import VideoWriter
from tpdnet_core.messages.builder import read_lanes
from tpdnet_core.messages.drawable import lanes_of, road_of
from tpdnet_ros.msg import DetailedLaneArray, LaneControl
from tpdnet_ros.replay.feeder import Exchange

_DEPTH = 100
_WAIT_S = 0.5
"""For the messages that follow a frame's lanes."""


class OverlayRecorder:
    """Draws in this process, since `~/debug_image` would slow the node that is being measured."""

    def __init__(self, node: Node, writer: VideoWriter) -> None:
        """Another thread must spin `node`."""
        self._writer, self._arrived, self._has_metres = writer, threading.Condition(), False
        self._inboxes: list[deque[Any]] = [deque(maxlen=_DEPTH), deque(maxlen=_DEPTH)]
        topics = {"lane_details": DetailedLaneArray, "control": LaneControl}
        for (topic, kind), inbox in zip(topics.items(), self._inboxes, strict=True):
            node.create_subscription(kind, f"lane_detector/{topic}", partial(self._receive, inbox), _DEPTH)

    def record(self, exchanges: Iterable[Exchange]) -> None:
        """Append a frame for each."""
        for each in exchanges:
            assert each.image is not None
            if each.answer is None:
                picture = draw_lanes(each.image, [], "dropped")
            else:
                details, control = (self._await(inbox, each.header.stamp) for inbox in self._inboxes)
                self._has_metres |= bool(control and (control.lines or control.state))
                picture = draw_lanes(
                    each.image,
                    lanes_of(details) if details else read_lanes(each.answer),
                    f"{1000 * each.latency_s:.0f} ms",
                    road=road_of(control) if control and self._has_metres else None,
                )
            self._writer.write(picture, stamp_ns(each.header))

    def _receive(self, inbox: deque[Any], message: Any) -> None:
        with self._arrived:
            inbox.appendleft(message)
            self._arrived.notify()

    def _await(self, inbox: deque[Any], stamp: Any) -> Any:
        with self._arrived:
            return self._arrived.wait_for(
                lambda: next((each for each in inbox if each.header.stamp == stamp), None), _WAIT_S
            )
