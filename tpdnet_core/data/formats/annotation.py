"""What every format is read into: an entry of the index, then the shapes as the file has them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal, NamedTuple, TypeVar

import numpy as np

from tpdnet_core.data.classes import MAX_NAME_LETTERS, Attributes
from tpdnet_core.data.problem import Problem
from tpdnet_core.data.road_facts import RoadFacts
from tpdnet_core.errors import TpdnetError
from tpdnet_core.lane import FloatArray

MAX_SHAPES = 256
"""Per frame. Lines labelled dash by dash need many."""
MAX_POINTS = 10_000
"""Per shape."""
MAX_LANES = 64
MAX_FRAME_POINTS = 20_000
"""Over a frame's lanes."""
MAX_COORDINATE_PX = 100_000
CORNER_TO_CENTRE_PX = -0.5
"""Labelling tools put (0, 0) at the top left pixel's corner; a Lane has it at that pixel's centre."""
BANDS = 32
LINE_KINDS = ("polyline", "polygon")

Part = Literal["train", "val", "test"]
T = TypeVar("T")


class Entry(NamedTuple):
    """A frame in the index. Paths are posix, and relative to the data folder."""

    image: str
    label: str
    part: Part = "train"
    """The split that the files put it in."""
    record: str = ""
    """Where one file labels many frames: this frame's share of it."""
    problem: Problem | None = None
    """Why the frame cannot be used."""
    blank: bool = False
    """It has no shape, in a layout that also lists the frames that nobody has labelled yet."""


@dataclass(frozen=True, eq=False)
class Shape:
    """One drawn object, unrepaired."""

    points: FloatArray
    """(n, 2) in source pixels, in file order."""
    name: str = ""
    """Its class."""
    kind: str = "polyline"
    """polyline, polygon, or the tool's word for something that cannot be a line."""
    group: int | None = None
    """Polygons with the same group are one line."""
    attributes: Attributes = ()

    @property
    def finite_points(self) -> FloatArray:
        return self.points[np.isfinite(self.points).all(axis=1)]


@dataclass(frozen=True, eq=False)
class Annotation:
    """A frame's labels, unrepaired."""

    shapes: Sequence[Shape]
    size: tuple[int, int] | None = None
    """The image's width and height, where the label states them."""
    model_labelled: bool = False
    facts: RoadFacts | None = None


def as_points(values: Sequence[object] | FloatArray, where: object) -> FloatArray:
    """(n, 2) from x, y, x, y, ... or from pairs; numbers may be text. NaN and infinity pass."""
    try:
        numbers = np.array(values, dtype=float)
    except ValueError as error:
        raise TpdnetError(f"{where}: {str(error)[:120]}") from None
    if numbers.size % 2:
        raise TpdnetError(f"{where}: {numbers.size} numbers cannot be pairs of x and y")
    if numbers.size > 2 * MAX_POINTS:
        raise TpdnetError(f"{where}: a line has more than {MAX_POINTS} points")
    if np.abs(numbers).max(initial=0, where=np.isfinite(numbers)) > MAX_COORDINATE_PX:
        raise TpdnetError(f"{where}: a coordinate lies beyond {MAX_COORDINATE_PX} px")
    return numbers.reshape(-1, 2)


def as_attributes(values: Mapping[str, object]) -> Attributes:
    """From the values that JSON holds."""
    return tuple((name[:MAX_NAME_LETTERS], str(value)[:MAX_NAME_LETTERS]) for name, value in values.items())


def averaged(points: FloatArray) -> FloatArray:
    """A line through scattered points: their mean in each band of rows, and those of the two end rows.

    Points that are not finite come last, as they are, for the repair to name.
    """
    finite = np.isfinite(points).all(axis=1)
    if finite.sum() < 2 or not (rise_px := np.ptp(points[finite, 1])):
        return points
    points, others = points[finite], points[~finite]
    heights = (points[:, 1] - points[:, 1].min()) / rise_px
    # The bands are thinner towards the far end, where perspective puts the bends.
    bands = np.unique(np.ceil(BANDS * np.sqrt(heights)) + (heights == 1), return_inverse=True)[1]
    sums = np.column_stack([np.bincount(bands, values) for values in points.T])
    return np.vstack([sums / np.bincount(bands)[:, None], others])


def limit_shapes(shapes: Iterable[T], where: object) -> list[T]:
    """Refuse a frame with more shapes than any road has, without reading the surplus."""
    listed = list(islice(shapes, MAX_SHAPES + 1))
    if len(listed) > MAX_SHAPES:
        raise TpdnetError(f"{where}: too many shapes in one frame; the limit is {MAX_SHAPES}")
    return listed


def limit_lanes(lines: Sequence[FloatArray], where: object) -> None:
    """Refuse a frame with more lanes, or longer ones, than any road has."""
    if len(lines) > MAX_LANES:
        raise TpdnetError(f"{where}: {len(lines)} lanes in one frame; the limit is {MAX_LANES}")
    if sum(map(len, lines)) > MAX_FRAME_POINTS:
        raise TpdnetError(f"{where}: the lanes of one frame have more than {MAX_FRAME_POINTS} points")
