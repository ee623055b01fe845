"""A bag's odometry, as the node would have had it at each frame."""

from tpdnet_core.errors import TpdnetError
from tpdnet_core.media.bag.frames import BagFrames, choose_topic
from tpdnet_core.media.frame import NS_PER_S, Frame, FrameSource
from tpdnet_core.road.odometry import Motion, Odometer, describes

ODOMETRY = "nav_msgs/msg/Odometry"


class BagOdometry:
    """Gives no motion for other sources, and for bags without odometry."""

    def __init__(self, source: FrameSource, topic: str | None, vehicle_frame: str) -> None:
        """Without `topic`, it takes the only Odometry topic that describes `vehicle_frame`."""
        self.warnings: list[str] = []
        self._odometer, self._next = Odometer(), None
        if not isinstance(source, BagFrames):
            if topic:
                raise TpdnetError(f"{source.path}: is no bag, so --odometry-topic has no effect")
            return
        self._bag = bag = source.bag
        if topic:
            topics = [choose_topic(bag, (ODOMETRY,), topic, "--odometry-topic")]
        else:
            firsts = {name: next(bag.messages(name), None) for name in bag.topics_of(ODOMETRY)}
            topics = [name for name, first in firsts.items() if first and describes(first, vehicle_frame)]
            if firsts and len(topics) != 1:
                self.warnings.append(
                    f"odometry is not used; choose one of {', '.join(firsts)} with --odometry-topic"
                )
        if len(topics) == 1:
            self._records = bag.records(topics)
            self._next = next(self._records, None)

    def at(self, frame: Frame) -> Motion | None:
        """Give it the frames in their order."""
        while self._next and self._next.recorded_ns <= frame.recorded_ns:
            if message := self._bag.message(self._next):
                self._odometer.add(message)
            self._next = next(self._records, None)
        return self._odometer.at(frame.stamp_ns / NS_PER_S)
