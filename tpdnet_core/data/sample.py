"""A labelled frame, whatever format it came from."""

from dataclasses import dataclass
from pathlib import Path

from tpdnet_core.data.road_facts import RoadFacts
from tpdnet_core.lane import Lane


@dataclass(frozen=True, eq=False)
class Sample:
    """One image and its lanes."""

    image_path: Path
    lanes: tuple[Lane, ...]
    """Left to right. Each has two or more finite points, and y falls strictly along it."""
    partial: bool = False
    """Only the ego lane's lines are labelled: other lines may be there."""
    model_labelled: bool = False
    """A model drew the lanes, and nobody has marked them as checked."""
    edges_labelled: bool = False
    """The data set labels road edges at all. Elsewhere an edge without a label is no mistake."""
    facts: RoadFacts | None = None
