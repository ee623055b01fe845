"""CVAT's XML, for images or for video, sorted into frames in one pass and without building its tree."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.parsers import expat

from pydantic_core import to_json

from tpdnet_core.data.formats.reading import FRAME_BYTES, SET_FILE_BYTES, limit_size
from tpdnet_core.errors import TpdnetError

CHUNK_BYTES = 1 << 20
MAX_DEPTH = 32
_KEPT = ("label", "source", "points", "group_id", "rle", "left", "top", "width", "height")

Element = tuple[str, dict[str, str], list[list[str]]]
"""A shape or a tag: its kind, its XML attributes, and the names and values of its <attribute> elements."""


@dataclass(slots=True)
class CvatFrame:
    """An <image>, or what the tracks hold for one frame of a video."""

    name: str
    subset: str
    size: tuple[str, str]
    elements: list[bytes] = field(default_factory=list)
    """Each `Element`, as JSON."""
    attended: bool = False
    """It holds more than tracks that CVAT carried on past their last key frame."""

    def record(self) -> str:
        return f"[{json.dumps(self.size)},[{b','.join(self.elements).decode()}]]"


def read_frames(path: Path) -> list[CvatFrame]:
    limit_size(path, SET_FILE_BYTES)
    reader, parser = _FrameSorter(), expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = reader.start, reader.end
    parser.CharacterDataHandler = reader.text.append
    try:
        with path.open("rb") as file:
            while chunk := file.read(CHUNK_BYTES):
                reader.open_bytes += len(chunk)
                parser.Parse(chunk)
                if reader.open_bytes > FRAME_BYTES:
                    raise TpdnetError(f"{path}: an element is past the limit of {FRAME_BYTES >> 20} MB")
        parser.Parse(b"", True)
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise TpdnetError(f"{path}: not valid XML of CVAT's: {str(error)[:200]}") from None
    return [*reader.images, *reader.tracked.values()]


class _FrameSorter:
    """The handlers of an expat parser."""

    def __init__(self) -> None:
        self.images: list[CvatFrame] = []
        self.tracked: dict[tuple[str, str, int], CvatFrame] = {}
        self.text: list[str] = []
        self.open_bytes = 0
        """Read since the last frame, or the last shape of a track, ended."""
        self._open: list[tuple[str, dict[str, str]]] = []
        self._attributes: list[list[str]] = []
        self._video_size = {"width": "", "height": ""}
        self._since_key_frame: list[CvatFrame] = []

    def start(self, tag: str, values: dict[str, str]) -> None:
        self._open.append((tag, values))
        self.text.clear()
        if len(self._open) > MAX_DEPTH:
            raise ValueError("nested too deeply")
        if tag == "image" and len(self._open) == 2:
            size = (values.get("width", ""), values.get("height", ""))
            self.images.append(CvatFrame(values.get("name", ""), values.get("subset", ""), size))

    def end(self, tag: str) -> None:
        values = self._open.pop()[1]
        depth = len(self._open)
        parent, inherited = self._open[-1] if depth else ("", {})
        if depth == 1:
            self.open_bytes = 0
            self._since_key_frame.clear()
        elif depth == 3 and tag == "attribute":
            self._attributes.append([values.get("name", ""), "".join(self.text)])
        elif parent == "original_size" and tag in self._video_size:
            self._video_size[tag] = "".join(self.text).strip()
        elif depth == 2:
            if parent == "image":
                self.images[-1].elements.append(self._element(tag, values))
                self.images[-1].attended = True
            elif parent == "track":
                self._track(tag, inherited | values)
            self._attributes = []

    def _track(self, tag: str, values: dict[str, str]) -> None:
        self.open_bytes = 0
        if values.get("outside") != "1":
            number, subset = int(values.get("frame", "")), values.get("subset", "")
            key = (values.get("task_id", ""), subset, number)
            if key not in self.tracked:
                size = (self._video_size["width"], self._video_size["height"])
                # The tasks of a project may differ in size, and a track does not state its own.
                self.tracked[key] = CvatFrame(f"frame_{number:06d}", subset, ("", "") if key[0] else size)
            self.tracked[key].elements.append(self._element(tag, values))
            self._since_key_frame.append(self.tracked[key])
        if values.get("keyframe") != "0":
            for frame in self._since_key_frame:
                frame.attended = True
            self._since_key_frame.clear()

    def _element(self, tag: str, values: dict[str, Any]) -> bytes:
        return to_json((tag, {name: values[name] for name in _KEPT if name in values}, self._attributes))
