"""VIL-100: Json/VIDEO/NAME.jpg.json for JPEGImages/VIDEO/NAME.jpg; data/ holds the splits."""

from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from tpdnet_core.config_files import parse_yaml
from tpdnet_core.data.formats.annotation import MAX_SHAPES, Annotation, Entry, Part, Shape, as_points
from tpdnet_core.data.formats.culane import read_list
from tpdnet_core.data.formats.reading import parse_frame, read_text
from tpdnet_core.data.formats.tree import Tree
from tpdnet_core.errors import TpdnetError
from tpdnet_core.validation import explain

SUFFIX = ".jpg.json"
ATTRIBUTES = {
    1: "single white solid",
    2: "single white dotted",
    3: "single yellow solid",
    4: "single yellow dotted",
    5: "double white solid",
    7: "double yellow solid",
    8: "double yellow dotted",
    9: "double white solid dotted",
    10: "double white dotted solid",
    13: "double solid white and yellow",
}


class _VilLane(BaseModel):
    attribute: int
    points: list[tuple[float, float]]


class _VilLanes(BaseModel):
    lane: list[_VilLane] = Field(max_length=MAX_SHAPES)


class _VilFile(BaseModel):
    annotations: _VilLanes


class _Video(BaseModel):
    name: str
    set: Part


class _Videos(BaseModel):
    sequences: list[_Video]


def find(tree: Tree) -> list[str]:
    return tree.beside_any(tree.beside_any(tree.ending(SUFFIX), b'"annotations"'), b'"lane"')


def index(tree: Tree, files: list[str]) -> Iterator[Entry]:
    parts = _parts(tree)
    for entry in tree.pair_by_folder(files, SUFFIX):
        video = (entry.image or entry.label).rpartition("/")[0].rpartition("/")[2]
        yield entry._replace(part=parts.get(video.lower(), entry.part))


def read(root: Path, entry: Entry) -> Annotation:
    path = root / entry.label
    lanes = parse_frame(_VilFile, read_text(path), path).annotations.lane
    return Annotation(
        [
            Shape(as_points(lane.points, path), ATTRIBUTES.get(lane.attribute, f"line {lane.attribute}"))
            for lane in lanes
        ]
    )


def _parts(tree: Tree) -> dict[str, Part]:
    """Each video's split, from db_info.yaml or else from test.txt."""
    for path in (tree.root / name for name in tree.named("db_info.yaml")):
        try:
            videos = _Videos.model_validate(parse_yaml(read_text(path), path)).sequences
        except ValidationError as error:
            raise TpdnetError(f"{path}: {explain(error, most=1)}") from None
        return {video.name.lower(): video.set for video in videos}
    listed = (image for name in tree.named("test.txt") for image in read_list(tree.root / name))
    return dict.fromkeys((Path(image).parent.name.lower() for image in listed), "test")
