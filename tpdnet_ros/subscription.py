"""A subscription that takes its type and QoS from whoever publishes."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

# Its own module has another name in Humble than in Jazzy.
from rclpy.subscription import Subscription, SubscriptionEventCallbacks

_FORCED = {"auto": None, "reliable": ReliabilityPolicy.RELIABLE, "best_effort": ReliabilityPolicy.BEST_EFFORT}
_DEPTH = 5
"""As SensorDataQoS. Callbacks are brief, so the queue only rides out a busy executor."""
_DEPTHS = {"sensor_msgs/msg/CompressedImage": 15}
"""As video, each that is lost costs the frames up to a key frame. A deeper queue could hold stale ones."""


class _Choice(NamedTuple):
    type_name: str
    reliability: ReliabilityPolicy
    durability: DurabilityPolicy


class MatchedSubscription:
    """No fixed QoS is safe: reliable hears no best-effort camera, and best effort loses most large frames.

    Until a publisher appears it is reliable, so that a publisher which sees it matched loses nothing to a
    later change. With `latched` it also receives what a transient-local publisher sent earlier.
    """

    def __init__(
        self,
        node: Node,
        topic: str,
        types: Sequence[type],
        callback: Callable[[Any], None],
        qos: str = "auto",
        *,
        latched: bool = False,
    ) -> None:
        self._node, self._topic, self._callback = node, topic, callback
        self._forced, self._latched = _FORCED[qos], latched
        self._types = {f"{kind.__module__.split('.')[0]}/msg/{kind.__name__}": kind for kind in types}
        self._choice = _Choice(
            next(iter(self._types)), self._forced or ReliabilityPolicy.RELIABLE, DurabilityPolicy.VOLATILE
        )
        self._subscription: Subscription | None = None
        self.name = node.resolve_topic_name(topic)
        self.refresh()

    @property
    def description(self) -> str:
        """The topic, its type and the reliability in use."""
        return f"{self.name} ({self._choice.type_name}, {self._choice.reliability.name.lower()})"

    def refresh(self) -> None:
        """Subscribe anew if the publishers call for it."""
        choice = self._choose()
        if self._subscription is not None and choice == self._choice:
            return
        self.close()
        self._choice, depth = choice, _DEPTHS.get(choice.type_name, _DEPTH)
        self._subscription = self._node.create_subscription(
            self._types[choice.type_name],
            self._topic,
            self._callback,
            QoSProfile(depth=depth, reliability=choice.reliability, durability=choice.durability),
            event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
        )

    def explain_silence(self) -> str:
        """The likely reason why nothing arrives."""
        publishers = self._node.get_publishers_info_by_topic(self._topic)
        usable = [each for each in publishers if each.topic_type in self._types]
        if self._forced == ReliabilityPolicy.RELIABLE and usable and not _all_reliable(usable):
            return "its publisher is best effort, but image_qos is reliable"
        if usable:
            return "its publisher is silent, or its frames are too large for the transport (see docs/node.md)"
        expected = " or ".join(self._types)
        cause = f"it carries {publishers[0].topic_type}, not" if publishers else "nobody publishes it as"
        others = [
            name
            for name, types in self._node.get_topic_names_and_types()
            if set(types) & set(self._types) and name != self.name and not name.endswith("/debug_image")
        ]
        published = sorted(name for name in others if self._node.count_publishers(name))
        return f"{cause} {expected}; topics of that type: {', '.join(published) or 'none'}"

    def close(self) -> None:
        """Unsubscribe."""
        if self._subscription is not None:
            self._node.destroy_subscription(self._subscription)
            self._subscription = None

    def _choose(self) -> _Choice:
        publishers = self._node.get_publishers_info_by_topic(self._topic)
        offered = {each.topic_type for each in publishers}
        type_name = next((name for name in (self._choice.type_name, *self._types) if name in offered), None)
        if type_name is None:
            return self._choice
        publishers = [each for each in publishers if each.topic_type == type_name]
        reliable = _all_reliable(publishers)
        latched = self._latched and all(
            each.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL for each in publishers
        )
        return _Choice(
            type_name,
            self._forced or (ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT),
            DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        )


def _all_reliable(publishers: Sequence[Any]) -> bool:
    return all(each.qos_profile.reliability == ReliabilityPolicy.RELIABLE for each in publishers)
