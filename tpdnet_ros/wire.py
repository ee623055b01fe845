"""Images from their bytes, and results to theirs.

rclpy copies an image's pixels twice more than rosbags does, and takes twice as long over a line's points.
"""

from typing import Any

from rosbags.serde import SerdeError

from tpdnet_core.errors import TpdnetError
from tpdnet_core.inference.messages import DEFINITIONS, MessageBuilder
from tpdnet_core.media.bag.reader import message_types

_STORE = message_types(DEFINITIONS)
BUILDER = MessageBuilder(_STORE.types)


def from_bytes(data: bytes, type_name: str) -> Any:
    """An object with the message's fields, whose arrays are views of `data`. Raises TpdnetError."""
    try:
        return _STORE.deserialize_cdr(memoryview(data), type_name)
    except SerdeError as error:
        raise TpdnetError(str(error)) from None


def to_bytes(message: Any) -> bytes:
    """A message of BUILDER, as a publisher takes it."""
    return bytes(_STORE.serialize_cdr(message, message.__msgtype__))
