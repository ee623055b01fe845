import struct

import numpy as np
import pytest

from tpdnet_core import TpdnetError
from tpdnet_core.media.frame import BadFrame
from tpdnet_core.media.images import write_image
from tpdnet_core.media.sources import open_frames
from tpdnet_core.media.video import CODECS, VideoWriter


def grey(level, size=(48, 64)):
    return np.full((*size, 3), level, np.uint8)


def film(path, frames):
    with VideoWriter(path, 12.5) as video:
        for index in range(frames):
            video.write(grey(6 * index, (48, 64) if index != 3 else (30, 30)))


@pytest.mark.parametrize("suffix", [*CODECS, ".MP4"])
def test_a_video_is_read_back_with_its_rate_and_stamps(tmp_path, suffix):
    film(tmp_path / f"Fahrt ü 100%d{suffix}", 6)
    (path,) = tmp_path.iterdir()
    source = open_frames(path)
    frames = list(source)
    assert (source.count, source.fps, source.lost, source.is_sequence) == (6, 12.5, 0, True)
    assert [frame.stamp_ns for frame in frames] == [80_000_000 * index for index in range(6)]
    np.testing.assert_allclose([frame.image.mean() for frame in frames], 6 * np.arange(6), atol=4)


def test_an_interrupted_video_leaves_no_file(tmp_path):
    with pytest.raises(KeyboardInterrupt), VideoWriter(tmp_path / "a.mp4", 25) as video:
        video.write(grey(0))
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())


def test_a_truncated_video_counts_what_is_lost_or_is_refused(tmp_path):
    for path in (tmp_path / "a.avi", tmp_path / "a.mp4"):
        film(path, 40)
        path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    source = open_frames(tmp_path / "a.avi")
    read = len(list(source.read()))
    assert 0 < source.lost == 40 - read
    assert "a.avi: truncated" in source.problems[0]
    with pytest.raises(TpdnetError, match=r"a\.mp4: .*truncated"):
        open_frames(tmp_path / "a.mp4")


def test_a_video_is_turned_upright_by_its_rotation_tag(tmp_path):
    film(tmp_path / "a.mov", 1)
    data = bytearray((tmp_path / "a.mov").read_bytes())
    struct.pack_into(">5i", data, data.rindex(b"tkhd") + 44, 0, 1 << 16, 0, -1 << 16, 0)
    (tmp_path / "a.mov").write_bytes(data)
    assert [frame.image.shape for frame in open_frames(tmp_path / "a.mov")] == [(64, 48, 3)]


def test_a_clip_that_hides_its_first_frames_is_whole(tmp_path):
    with VideoWriter(tmp_path / "a.mp4", 12.5) as video:
        for _ in range(30):
            video.write(grey(90))
    data = bytearray((tmp_path / "a.mp4").read_bytes())
    (ticks_per_s,) = struct.unpack_from(">I", data, data.rindex(b"mdhd") + 16)
    struct.pack_into(">I", data, data.rindex(b"elst") + 16, round(8 / 12.5 * ticks_per_s))
    (tmp_path / "a.mp4").write_bytes(data)
    source = open_frames(tmp_path / "a.mp4")
    assert (len(list(source)), source.count, source.lost) == (22, 30, 0)


@pytest.mark.parametrize(("stated_s", "lost"), [(3.2, 0), (8, 75)])
def test_a_sound_track_may_outlast_the_picture_a_little(tmp_path, stated_s, lost):
    film(tmp_path / "a.mkv", 25)
    data = (tmp_path / "a.mkv").read_bytes()
    (tmp_path / "a.mkv").write_bytes(
        data.replace(struct.pack(">d", 2000), struct.pack(">d", 1000 * stated_s))
    )
    source = open_frames(tmp_path / "a.mkv")
    assert (len(list(source)), source.count, source.lost) == (25, 12.5 * stated_s, lost)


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


def test_a_bad_frame_does_not_end_a_video(tmp_path):
    film(tmp_path / "a.avi", 8)
    pieces = (tmp_path / "a.avi").read_bytes().split(b"\xff\xd8")
    size = pieces[5].index(b"\xff\xd9")
    pieces[5] = bytes(size) + pieces[5][size:]
    (tmp_path / "a.avi").write_bytes(b"\xff\xd8".join(pieces))
    frames = list(open_frames(tmp_path / "a.avi").read())
    assert [frame.index for frame in frames] == list(range(8))
    assert [frame.index for frame in frames if isinstance(frame, BadFrame)] == [4]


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
