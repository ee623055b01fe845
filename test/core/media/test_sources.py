import numpy as np
import pytest

from tpdnet_core import TpdnetError
from tpdnet_core.media.frame import BadFrame
from tpdnet_core.media.images import write_image
from tpdnet_core.media.sources import open_frames
from tpdnet_core.media.video import VideoWriter


def grey(level, size=(48, 64)):
    return np.full((*size, 3), level, np.uint8)


def film(path, frames):
    with VideoWriter(path, 12.5) as video:
        for index in range(frames):
            video.write(grey(6 * index, (48, 64) if index != 3 else (30, 30)))


@pytest.mark.parametrize("name", ["a.mp4", "images"])
def test_selected_frames_are_those_of_a_whole_reading(tmp_path, name):
    film(tmp_path / "a.mp4", 9)
    for index in range(9):
        write_image(tmp_path / "images" / f"{index}.png", grey(index))
    source = open_frames(tmp_path / name)
    every, selected = (
        [(frame.index, frame.stamp_ns, frame.image.sum()) for frame in frames]
        for frames in (source.read(), source.select({2, 6}))
    )
    assert (selected, source.lost) == (every[2::4], 0)


def test_a_folder_is_read_in_natural_order_past_a_bad_file(tmp_path):
    for name in ("10.png", "2.PNG", "sub/1.png", ".hidden/1.png", "._2.png"):
        write_image(tmp_path / name, grey(9))
    (tmp_path / "3.jpg").write_text("no picture")
    (tmp_path / "notes.txt").touch()
    frames = list(open_frames(tmp_path).read())
    assert [frame.name for frame in frames] == ["2.PNG", "3.jpg", "10.png", "sub/1.png"]
    assert [isinstance(frame, BadFrame) for frame in frames] == [False, True, False, False]


def test_what_holds_no_frames_is_named(tmp_path):
    with pytest.raises(TpdnetError, match="no bag and no image"):
        open_frames(tmp_path)
    with pytest.raises(TpdnetError, match="gone: no such file"):
        open_frames(tmp_path / "gone")
    with pytest.raises(TpdnetError, match="not a bag"):
        open_frames(tmp_path, topic="/image")
    (tmp_path / "notes.txt").write_text("some notes\n" * 2000)
    with pytest.raises(TpdnetError, match=r"notes\.txt: not an image, a video or a bag"):
        open_frames(tmp_path / "notes.txt")


def test_linked_folders_are_followed_once(tmp_path):
    write_image(tmp_path / "elsewhere" / "1.png", np.zeros((8, 8, 3), np.uint8))
    (tmp_path / "frames").mkdir()
    (tmp_path / "frames" / "linked").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "frames" / "loop").symlink_to(tmp_path / "frames")
    assert [frame.name for frame in open_frames(tmp_path / "frames")] == ["linked/1.png"]


def test_a_folder_of_images_may_hold_an_unrelated_metadata_file(tmp_path):
    write_image(tmp_path / "1.png", grey(9))
    (tmp_path / "metadata.yaml").write_text("camera: front\n")
    assert [frame.name for frame in open_frames(tmp_path)] == ["1.png"]
