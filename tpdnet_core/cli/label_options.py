"""The options of the commands that read labelled folders."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from tpdnet_core.errors import TpdnetError

if TYPE_CHECKING:
    from tpdnet_core.data.hints import Hints


@dataclass(frozen=True)
class LabelOptions:
    """How to read labels that leave doubt. A folder's tpdnet.yaml can say the same for that folder alone."""

    partial: bool | None = None
    """Whether only the ego lane's lines are labelled. Default: judged from the labels."""
    layout: str | None = None
    """The layout to read, where a folder holds two, such as labelme or curvelanes."""
    classes: tuple[str, ...] = ()
    """What class names mark, as NAME=line, solid, dashed, edge or ignore. The name * stands for every
    ambiguous one."""
    empty: Literal["roads", "unlabelled"] | None = None
    """What the frames without shapes are, in CVAT, COCO and YOLO: roads without lines, or unfinished work."""
    checked: bool = False
    """Take the frames that are marked as model-labelled as checked."""

    def hints(self) -> "Hints":
        from tpdnet_core.data.hints import Hints

        for text in self.classes:
            if "=" not in text:
                raise TpdnetError(f"--classes {text}: expected NAME=MEANING, such as fence=edge")
        classes = {name: meaning for name, _, meaning in (text.rpartition("=") for text in self.classes)}
        return Hints(self.partial, self.layout, classes, self.empty, self.checked or None)
