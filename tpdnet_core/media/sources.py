"""Frames from an image, a folder, a video or a bag."""

from collections.abc import Container, Iterator
from pathlib import Path

from tpdnet_core.errors import TpdnetError
from tpdnet_core.files import files_below
from tpdnet_core.media.bag.frames import BagFrames
from tpdnet_core.media.bag.reader import SUFFIXES, is_bag
from tpdnet_core.media.frame import DEFAULT_FPS, NS_PER_S, BadFrame, Frame, StoredFrames
from tpdnet_core.media.images import IMAGE_SUFFIXES, natural_order, read_image
from tpdnet_core.media.video_frames import VIDEO_SUFFIXES, VideoFrames
from tpdnet_core.threads import in_parallel


def open_frames(
    path: Path | str, topic: str | None = None, camera_info_topic: str | None = None
) -> StoredFrames:
    """Open whatever `path` is. A bag's topics need naming only where they are ambiguous."""
    path = Path(path)
    if not path.exists():
        raise TpdnetError(f"{path}: no such file or folder")
    if is_bag(path):
        return BagFrames(path, topic, camera_info_topic)
    if topic or camera_info_topic:
        raise TpdnetError(f"{path}: not a bag, so it has no topic {topic or camera_info_topic!r}")
    if path.is_dir() or path.suffix.lower() in IMAGE_SUFFIXES:
        return ImageFrames(path)
    if path.suffix.lower() in VIDEO_SUFFIXES:
        return VideoFrames(path)
    known = " ".join([*IMAGE_SUFFIXES, *VIDEO_SUFFIXES, *SUFFIXES])
    raise TpdnetError(f"{path}: not an image, a video or a bag, whose names end in one of {known}")


class ImageFrames(StoredFrames):
    """One image, or all below a folder but hidden ones, with 2.jpg before 10.jpg."""

    is_sequence = False

    def __init__(self, path: Path) -> None:
        self.path = path
        self._folder = path if path.is_dir() else path.parent
        self._names = [path.name]
        if path.is_dir():
            images = (name for name in files_below(path) if name.lower().endswith(tuple(IMAGE_SUFFIXES)))
            self._names = sorted(images, key=natural_order)
        if not self._names:
            raise TpdnetError(f"{path}: holds no bag and no image; for a video, name its file")
        self.count = len(self._names)

    def select(self, indices: Container[int]) -> Iterator[Frame | BadFrame]:
        return in_parallel(self._frame, (index for index in range(len(self._names)) if index in indices))

    def _frame(self, index: int) -> Frame | BadFrame:
        name, stamp_ns = self._names[index], round(index * NS_PER_S / DEFAULT_FPS)
        try:
            return Frame(read_image(self._folder / name), stamp_ns, name, index)
        except TpdnetError as error:
            return BadFrame(str(error), stamp_ns, name, index)
