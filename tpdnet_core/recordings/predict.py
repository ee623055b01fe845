"""Lanes of an image, a folder, a video or a bag, as JSON lines and overlays."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from tpdnet_core.errors import TpdnetError
from tpdnet_core.files import atomic_folder, atomic_path, refuse_existing
from tpdnet_core.inference.detecting import Detector
from tpdnet_core.lane import Image
from tpdnet_core.media.frame import DEFAULT_FPS, Frame, FrameSource, StoredFrames
from tpdnet_core.media.images import IMAGE_SUFFIXES, write_image
from tpdnet_core.media.overlay import draw_lanes
from tpdnet_core.media.video import CODECS, VideoWriter
from tpdnet_core.recordings.json_lines import as_record
from tpdnet_core.recordings.playback import Answer, Playback, Setup
from tpdnet_core.threads import prefetched

MAX_VIDEO_FPS = 240.0


@dataclass(frozen=True)
class PredictTotals:
    """What became of a source's frames."""

    frames: int
    lanes: int
    failed: int
    """Frames that could not be decoded, or are lost."""
    warnings: list[str]


def predict(
    source: StoredFrames, detector: Detector, setup: Setup, json_path: Path | None, overlay: Path | None
) -> PredictTotals:
    """Write what is asked for; with neither path, JSON lines go to standard output.

    `overlay` is a video or an image by its suffix, and otherwise a folder of images.
    """
    if json_path and overlay and overlay.resolve().is_relative_to(json_path.resolve()):
        raise TpdnetError(f"{json_path}: the JSON lines and the overlay need paths of their own")
    playback, frames, lanes = Playback(source, detector, setup), 0, 0
    # The overlay is finished first, since that may still fail.
    with ExitStack() as json_file, ExitStack() as stack:
        show = stack.enter_context(_overlays(source, overlay)) if overlay else None
        lines = None if overlay else sys.stdout
        if json_path:
            _refuse_existing_file(json_path)
            scratch = json_file.enter_context(atomic_path(json_path))
            lines = stack.enter_context(scratch.open("w", encoding="utf-8"))
        answers = stack.enter_context(closing(playback.answers()))
        for answer in stack.enter_context(closing(prefetched(answers))):
            if lines:
                print(json.dumps(as_record(answer), allow_nan=False), file=lines)
            if isinstance(answer, Answer):
                frames, lanes = frames + 1, lanes + len(answer.result.lanes)
                if show:
                    show(answer.frame, draw_answer(answer))
    return PredictTotals(frames, lanes, playback.bad_frames + source.lost, playback.warnings)


def draw_answer(answer: Answer) -> Image:
    """The frame with its lanes, and the ego lane's measures where there are any."""
    return draw_lanes(answer.frame.image, answer.result.lanes, road=answer.result.road)


def video_of(source: FrameSource, path: Path) -> VideoWriter:
    """A writer at the source's rate, where that is one that a video can have."""
    return VideoWriter(path, source.fps if source.fps and 1 <= source.fps <= MAX_VIDEO_FPS else DEFAULT_FPS)


def _refuse_existing_file(path: Path) -> None:
    if path.is_dir():
        raise TpdnetError(f"{path}: is a folder; name a new file")
    refuse_existing(path)


@contextmanager
def _overlays(source: FrameSource, path: Path) -> Iterator[Callable[[Frame, Image], None]]:
    """A function that stores a frame's overlay."""
    suffix = path.suffix.lower()
    if suffix in CODECS:
        _refuse_existing_file(path)
        with video_of(source, path) as video:
            yield lambda frame, image: video.write(image, frame.stamp_ns)
    elif suffix in IMAGE_SUFFIXES:
        _refuse_existing_file(path)
        if source.count != 1:
            raise TpdnetError(
                f"{path}: one image cannot hold the frames of {source.path}; name a folder or a video"
            )
        yield lambda _, image: write_image(path, image)
    elif suffix[1:].isalpha() and not path.is_dir():
        raise TpdnetError(f"{path}: an overlay is a folder, an image or a video ({', '.join(CODECS)})")
    else:
        with atomic_folder(path) as folder:
            yield lambda frame, image: write_image(
                folder / (f"{frame.index:06d}.jpg" if source.is_sequence else frame.name), image
            )
