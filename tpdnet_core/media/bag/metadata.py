"""The metadata.yaml of a rosbag2 folder."""

from pathlib import Path, PurePosixPath

import yaml
from pydantic import BaseModel

from tpdnet_core.media.bag.record import Topic

METADATA = "metadata.yaml"
MAX_METADATA_BYTES = 4 << 20
"""A bag of 10,000 files has half of this."""


class _Described(BaseModel):
    name: str
    type: str


class _Counted(BaseModel):
    topic_metadata: _Described
    message_count: int


class _Information(BaseModel):
    relative_file_paths: list[str]
    topics_with_message_count: list[_Counted]


def read_metadata(path: Path) -> tuple[list[str], dict[str, Topic]] | None:
    """The names of the bag's files, and its topics. None where the file is missing or unreadable."""
    try:
        if path.stat().st_size > MAX_METADATA_BYTES:
            return None
        # BaseLoader gives only text, lists and dicts, and expands no merge keys.
        content = yaml.load(path.read_text(encoding="utf-8-sig"), yaml.BaseLoader)
        stated = _Information.model_validate(content["rosbag2_bagfile_information"])
    except (OSError, ValueError, TypeError, KeyError, RecursionError, yaml.YAMLError):
        return None
    topics = {
        each.topic_metadata.name: Topic(each.topic_metadata.type, each.message_count)
        for each in stated.topics_with_message_count
    }
    return [PurePosixPath(name).name for name in stated.relative_file_paths], topics
