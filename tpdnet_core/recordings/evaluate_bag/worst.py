"""The frames of a recording that most deserve a look."""

from collections.abc import Sequence
from dataclasses import dataclass

from tpdnet_core.inference.pipeline import FrameResult
from tpdnet_core.lane import Lane
from tpdnet_core.media.frame import Frame
from tpdnet_core.recordings.evaluate_bag.troubles import Trouble
from tpdnet_core.road.result import Road

KEPT = 12
MAX_SPACING_FRAMES = 30


def concerns(result: FrameResult, troubles: Sequence[Trouble] = ()) -> dict[str, float]:
    """What looks wrong without a label, in words, each with its weight. Mere weaknesses weigh under 1."""
    counts = result.topology
    seen = {lane.position for lane in result.lanes if not lane.predicted}
    weakest = min((lane.confidence for lane in result.detections), default=1.0)
    found = {
        **{each.text: each.weight for each in troubles},
        "lanes cross": 1.0 * result.crossing,
        "lanes touch or are out of order": 0.5 * (counts.ordered_pairs < counts.pairs),
        "left ego line not seen": 0.5 * (-1 not in seen),
        "right ego line not seen": 0.5 * (1 not in seen),
        f"lowest confidence {weakest:.2f}": 0.4 * (1 - weakest),
    }
    return {concern: weight for concern, weight in found.items() if weight > 0}


@dataclass(frozen=True, eq=False)
class Suspect:
    """A frame, and what is wrong with it."""

    frame: Frame
    lanes: Sequence[Lane]
    labels: Sequence[Lane]
    concerns: dict[str, float]
    road: Road | None
    time_s: float
    """From the start of the recording."""

    @property
    def weight(self) -> float:
        return sum(self.concerns.values())


class WorstFrames:
    """Keeps the KEPT worst frames, and only the worst of those that lie close together."""

    def __init__(self, frames: int) -> None:
        self._spacing = min(MAX_SPACING_FRAMES, frames // (2 * KEPT))
        self.kept: list[Suspect] = []
        """Worst first."""

    def add(self, suspect: Suspect) -> None:
        """Frames come in their order."""
        near = [each for each in self.kept if suspect.frame.index - each.frame.index <= self._spacing]
        if suspect.weight > max((each.weight for each in near), default=0):
            others = [each for each in self.kept if each not in near]
            self.kept = sorted([*others, suspect], key=lambda each: -each.weight)[:KEPT]
