"""What a class name such as "Left Boundary -Dashed-" or "solidWhite" says about a shape."""

import re

from tpdnet_core.lane import LaneType

CLASS_NAMES = {kind: kind.name.lower() for kind in LaneType} | {LaneType.UNKNOWN: "lane"}
"""The names that we write."""
MAX_NAME_LETTERS = 1000
"""The rest of a name is not read."""
TYPE_WORDS = {
    LaneType.SOLID: {"solid", "continuous", "unbroken"},
    LaneType.DASHED: {"dash", "dashed", "dashes", "broken", "dot", "dots", "dotted", "botts"},
}
SIDE_WORDS = {-1: {"left"}, 1: {"right"}}
OTHER_OBJECTS = {
    *("stop", "stopline", "crosswalk", "crossing", "zebra", "arrow", "text", "area", "drivable", "hood"),
    *("car", "vehicle", "truck", "person", "pedestrian", "sign", "pothole", "background"),
}


def line_type(name: str) -> LaneType:
    """UNKNOWN where the name gives neither type, or both."""
    found = [kind for kind, words in TYPE_WORDS.items() if words & _words(name)]
    return found[0] if len(found) == 1 else LaneType.UNKNOWN


def side(name: str) -> int:
    """-1 for left, +1 for right, else 0."""
    return sum(sign for sign, words in SIDE_WORDS.items() if words & _words(name))


def is_other_object(name: str) -> bool:
    """Whether the name says that the shape is no lane line."""
    return bool(OTHER_OBJECTS & _words(name))


def _words(name: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name[:MAX_NAME_LETTERS])}
