"""What a sample of a folder's frames says about the way it was labelled."""

from collections.abc import Iterable
from dataclasses import dataclass

from tpdnet_core.data.hints import HINTS_FILE
from tpdnet_core.data.problem import Problem
from tpdnet_core.data.sample import Sample
from tpdnet_core.lane import LaneType

SURVEY_FRAMES = 120
PARTIAL_UP_TO = 0.1
FULL_FROM = 0.3
"""Shares of the frames with lines that have three or more. Between the two, the user must say."""


@dataclass
class Survey:
    """Counts of frames."""

    with_lines: int = 0
    crowded: int = 0
    """With three or more painted lines."""
    with_edges: int = 0
    dropped: Problem | None = None
    """One shape that became no line."""

    @classmethod
    def of(cls, frames: Iterable[tuple[Sample, list[Problem]]]) -> "Survey":
        survey = cls()
        for sample, problems in frames:
            if any(problem.outcome == "error" for problem in problems):
                return cls()  # Until the names are settled, the lines cannot be counted.
            edges = sum(lane.type == LaneType.EDGE for lane in sample.lanes)
            survey.with_lines += len(sample.lanes) > edges
            survey.crowded += len(sample.lanes) - edges >= 3
            survey.with_edges += edges > 0
            survey.dropped = survey.dropped or next((p for p in problems if p.outcome == "left out"), None)
        return survey

    @property
    def partial(self) -> bool | None:
        """Whether only the ego lane's lines are labelled. None: in doubt."""
        if self.crowded <= PARTIAL_UP_TO * self.with_lines:
            return True
        return False if self.crowded >= FULL_FROM * self.with_lines else None

    @property
    def doubt(self) -> str | None:
        """The error for labels that may be either."""
        if self.partial is not None:
            return None
        return (
            f"it is unclear whether every line is labelled, since {self}; give --partial False if so, "
            f"or --partial True if mostly the ego lane's are (for this folder alone: in its {HINTS_FILE})"
        )

    def __str__(self) -> str:
        return f"{self.crowded} of {self.with_lines} sampled frames with lines have three or more"
