"""Something wrong with a frame's files."""

from dataclasses import dataclass
from typing import Literal

Outcome = Literal["error", "left out", "repaired"]
"""Worst first. An error stops training and scoring; the others do not."""


@dataclass(frozen=True)
class Problem:
    """One finding, and what became of the frame or line."""

    outcome: Outcome
    cause: str
    file: str = ""

    def __str__(self) -> str:
        return f"{self.file}: {self.cause}" if self.file else self.cause
