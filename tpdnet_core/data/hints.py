"""What a user says about a data folder, where its files leave doubt."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from pydantic import ConfigDict

from tpdnet_core.config_files import checked, parse_yaml
from tpdnet_core.data.formats.reading import read_text

HINTS_FILE = "tpdnet.yaml"


@dataclass(frozen=True)
class Hints:
    """None leaves a choice to the folder's HINTS_FILE, and then to the labels themselves."""

    __pydantic_config__ = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    partial: bool | None = None
    """Only the ego lane's lines are labelled."""
    layout: str | None = None
    classes: dict[str, str] = field(default_factory=dict)
    """What class names mark: line, solid, dashed, edge or ignore."""
    empty: Literal["roads", "unlabelled"] | None = None
    """What the frames without any shape are, in the layouts that cannot tell."""
    checked: bool | None = None
    """Frames that are marked as model-labelled count as checked."""

    def with_those_of(self, root: Path) -> "Hints":
        """These hints, with the gaps filled from the folder's own file."""
        if not (path := root / HINTS_FILE).is_file():
            return self
        own = checked(Hints, parse_yaml(read_text(path), path, unique_keys=True) or {}, path)
        given = {name: value for name, value in vars(self).items() if value is not None}
        return replace(replace(own, **given), classes=own.classes | self.classes)
