"""Writing an MCAP bag that rosbag2 and Foxglove open."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Final

from rosbags.interfaces import (
    Connection,
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.rosbag2 import StoragePlugin, Writer

from tpdnet_core.files import atomic_folder
from tpdnet_core.media.bag.reader import message_types
from tpdnet_core.media.frame import NS_PER_S

METADATA_VERSION: Final = 8
"""Version 9 spells QoS profiles in a way that Humble cannot read."""
_UNSET = QosTime(0, 0)
_LATCHED = Qos(
    history=QosHistory.KEEP_LAST,
    depth=1,
    reliability=QosReliability.RELIABLE,
    durability=QosDurability.TRANSIENT_LOCAL,
    deadline=_UNSET,
    lifespan=_UNSET,
    liveliness=QosLiveliness.AUTOMATIC,
    liveliness_lease_duration=_UNSET,
    avoid_ros_namespace_conventions=False,
)


class BagWriter:
    """Builds messages and writes them. `write_bag` makes one."""

    def __init__(self, writer: Writer, definitions: Mapping[str, str]) -> None:
        self._writer = writer
        self._store = message_types(definitions)
        self._connections: dict[str, Connection] = {}
        self.types: Mapping[str, Any] = self._store.types
        """Message classes by "package/msg/Name"."""

    def header(self, stamp_ns: int, frame_id: str) -> Any:
        """A std_msgs/Header."""
        stamp = self.types["builtin_interfaces/msg/Time"](*divmod(stamp_ns, NS_PER_S))
        return self.types["std_msgs/msg/Header"](stamp=stamp, frame_id=frame_id)

    def write(self, topic: str, message: Any, recorded_ns: int, *, latched: bool = False) -> None:
        """Append a message of one of `types`."""
        kind = message.__msgtype__
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(
                topic, kind, typestore=self._store, offered_qos_profiles=[_LATCHED] if latched else []
            )
        self._writer.write(self._connections[topic], recorded_ns, self._store.serialize_cdr(message, kind))


@contextmanager
def write_bag(path: Path, definitions: Mapping[str, str] | None = None) -> Iterator[BagWriter]:
    """A new bag, which appears only if the block succeeds. `definitions` is as for `message_types`."""
    with (
        atomic_folder(path) as scratch,
        Writer(scratch, version=METADATA_VERSION, storage_plugin=StoragePlugin.MCAP) as writer,
    ):
        yield BagWriter(writer, definitions or {})
