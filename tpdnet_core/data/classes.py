"""What a class name such as "Left Boundary -Dashed-", and a shape's attributes, say about the shape.

A name counts only where its words leave no doubt. Every other name is ambiguous, and the user settles it.
"""

import re
import shlex
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal, TypeVar

from tpdnet_core.errors import TpdnetError
from tpdnet_core.lane import FloatArray, Lane, LaneColour, LaneType

CLASS_NAMES = {kind: kind.name.lower() for kind in LaneType} | {LaneType.UNKNOWN: "lane"}
"""The names that we write."""
MAX_NAME_LETTERS = 1000
"""The rest of a name is not read."""
MAX_NAMED = 12
ANY_OTHER = "*"
"""Stands for every ambiguous name."""

TYPES = dict.fromkeys(("solid", "continuous", "unbroken"), LaneType.SOLID) | dict.fromkeys(
    ("dash", "dashed", "dashes", "broken", "dot", "dots", "dotted", "botts"), LaneType.DASHED
)
COLOURS = {"white": LaneColour.WHITE, "yellow": LaneColour.YELLOW}
STRIPES = {"single": False, "double": True}
SIDES = {"left": -1, "right": 1}
LINES = {"lane", "line", "laneline", "marking", "mark", "marker", "stripe", "divider", "tape"}
PLACES = {*SIDES, "ego", "centre", "center", "middle", "inner", "outer", "l", "r"}
FILLERS = {"road", "traffic", "boundary", "side", "unknown", "other", "and", "is"}
EDGES = {"curb", "kerb", "curbside", "curbstone", "guardrail", "barrier", "verge"}
OTHER_MARKS = {"stop", "stopline", "crosswalk", "crossing", "zebra", "arrow", "text", "area", "drivable"}
"""No lane line, whatever else the name says."""
OBJECTS = {
    "car",
    "vehicle",
    "truck",
    "person",
    "pedestrian",
    "sign",
    "pothole",
    "hood",
    "sidewalk",
    "background",
}
"""No lane line, unless the name also speaks of one."""
_PAINT = {*TYPES, *COLOURS, *STRIPES}
_KNOWN = _PAINT | LINES | PLACES | FILLERS | EDGES | OTHER_MARKS | OBJECTS | {"edge"}
_NEGATIONS = ("non", "not", "no")
_KIND_KEYS = {"type", "class", "category", "kind", "style"}

Attributes = tuple[tuple[str, str], ...]
"""Names and values. A check box has the value true or false."""
T = TypeVar("T")


@dataclass(frozen=True)
class Meaning:
    """What a shape becomes."""

    role: Literal["line", "left out", "ambiguous"] = "line"
    type: LaneType = LaneType.UNKNOWN
    colour: LaneColour = LaneColour.UNKNOWN
    double: bool | None = None
    side: int = 0
    """-1 for left, +1 for right."""

    def lane(self, points: FloatArray) -> Lane:
        return Lane(points, type=self.type, colour=self.colour, double=self.double)

    def __str__(self) -> str:
        if self.role != "line":
            return self.role
        kind = "unknown line" if self.type == LaneType.UNKNOWN else self.type.name.lower()
        return ", ".join([kind, *paint_words(self.colour, self.double).values()])


def paint_words(colour: LaneColour, double: bool | None) -> dict[str, str]:
    """The attributes that we write."""
    words = {"colour": colour.name.lower()} if colour else {}
    return words if double is None else words | {"stripes": "double" if double else "single"}


def meaning_of(
    name: str, attributes: Attributes = (), stated: Mapping[str, Meaning] | None = None
) -> Meaning:
    """`stated` is what the user said of the names, as `stated_meanings` gives it."""
    name, stated = name[:MAX_NAME_LETTERS], stated or {}
    if (meaning := stated.get(_key(name))) is None:
        meaning = _of_name(name)
        meaning = stated.get(ANY_OTHER, meaning) if meaning.role == "ambiguous" else meaning
    if meaning.role != "line":
        return meaning
    return agreed([meaning, *(_of_attribute(*attribute) for attribute in attributes)])


def line_type(name: str) -> LaneType:
    """UNKNOWN where the name gives no type, or two."""
    return meaning_of(name).type


def agreed(meanings: Iterable[Meaning]) -> Meaning:
    """Of each property, the value that all who state one agree on."""
    meanings = list(meanings)
    return Meaning(
        "line",
        _only((each.type for each in meanings), LaneType.UNKNOWN),
        _only((each.colour for each in meanings), LaneColour.UNKNOWN),
        _only((each.double for each in meanings), None),
        _only((each.side for each in meanings), 0),
    )


def stated_meanings(classes: Mapping[str, str]) -> dict[str, Meaning]:
    """From class names to words such as "ignore", "edge" or "double yellow solid"."""
    meanings = {}
    for name, text in classes.items():
        words = _words(text)
        meaning = Meaning("left out") if words == {"ignore"} else _of_name(text)
        if not words or meaning.role == "ambiguous":
            raise TpdnetError(
                f"the class {name!r} cannot be {text!r}: say line, solid, dashed, edge or ignore; "
                "a line may also be white or yellow, and single or double"
            )
        meanings[_key(name)] = replace(meaning, side=meaning.side or _described(_words(name)).side)
    return meanings


def ambiguous(names: Sequence[str]) -> str:
    """The error for class names that need the user's word."""
    example = shlex.join(f"{name.strip()[:60]}=line" for name in names[:MAX_NAMED])
    listed = ", ".join(repr(name.strip()[:60]) for name in names[:MAX_NAMED])
    return (
        f"it is unclear what the class {listed} marks; say line, solid, dashed, edge or ignore "
        f"with --classes, as in --classes {example}, or in the folder's tpdnet.yaml"
    )


@lru_cache(maxsize=4096)
def _of_name(name: str) -> Meaning:
    words = _words(name)
    if words & OTHER_MARKS or (words & OBJECTS and not words & LINES):
        return Meaning("left out")
    meaning, strange = _described(words), {word.removeprefix("non-") for word in words - _KNOWN} - _PAINT
    painted = bool(words & _PAINT or any(word.startswith("non-") for word in words - _KNOWN))
    if words & OBJECTS or (strange and not (words & LINES and words & {*TYPES})):
        return Meaning("ambiguous")
    if words & EDGES or ("edge" in words and not painted):
        # An "edge line" is paint to a road engineer, and a "curb lane" is a lane.
        unclear = words & (LINES - {"line"} if words & EDGES else LINES) or words & {*TYPES}
        return Meaning("ambiguous") if unclear else replace(meaning, type=LaneType.EDGE)
    if words and not painted and not words & LINES and (not words & PLACES or "road" in words):
        return Meaning("ambiguous")
    return meaning


@lru_cache(maxsize=4096)
def _of_attribute(name: str, value: str) -> Meaning:
    """A choice speaks through its value, and a ticked check box through its name."""
    key, said = _words(name), value.strip().lower()
    ticked = said in ("true", "yes", "1")
    words = key if ticked else _words(value)
    if (key | words) & (OBJECTS | OTHER_MARKS) or (not ticked and key & {"by", "occluded", "occlusion"}):
        return Meaning()  # It describes what hides the line.
    if (ticked or key & _KIND_KEYS) and _of_name(name if ticked else value).type == LaneType.EDGE:
        return Meaning(type=LaneType.EDGE)
    return _described(words)


def _described(words: set[str]) -> Meaning:
    def said(table: Mapping[str, T], unknown: T) -> T:
        return _only((table[word] for word in words if word in table), unknown)

    double: bool | None = said(STRIPES, None)
    return Meaning(
        "line", said(TYPES, LaneType.UNKNOWN), said(COLOURS, LaneColour.UNKNOWN), double, said(SIDES, 0)
    )


def _only(values: Iterable[T], unknown: T) -> T:
    stated = set(values) - {unknown}
    return stated.pop() if len(stated) == 1 else unknown


def _key(name: str) -> str:
    return unicodedata.normalize("NFKC", name[:MAX_NAME_LETTERS]).strip().casefold()


def _words(name: str) -> set[str]:
    """In lower case and in the singular, with "not solid" and "nonsolid" as the one word "non-solid"."""
    words, negated = set(), False
    for word in map(
        str.lower, re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_]+", name[:MAX_NAME_LETTERS])
    ):
        if word in _NEGATIONS:
            negated = True
            continue
        if word.startswith("non") and word[3:] in _KNOWN:
            word, negated = word[3:], True
        word = word[:-1] if word not in _KNOWN and word.endswith("s") and word[:-1] in _KNOWN else word
        words.add(f"non-{word}" if negated else word)
        negated = False
    return words | {"non-"} if negated else words
