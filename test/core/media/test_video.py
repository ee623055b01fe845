import os
import struct

import av
import numpy as np
import pytest

from tpdnet_core import TpdnetError
from tpdnet_core.media.frame import BadFrame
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


@pytest.mark.parametrize("suffix", CODECS)
def test_a_truncated_video_counts_what_is_lost(tmp_path, suffix):
    film(path := tmp_path / f"a{suffix}", 40)
    with av.open(path) as file:
        end = [packet.pos for packet in file.demux()][37]
    path.write_bytes(path.read_bytes()[:end])
    source = open_frames(path)
    assert (len(list(source)), source.lost, source.count) == (37, 3, 40)
    assert f"a{suffix}: truncated" in source.problems[0]


def test_an_mp4_without_its_index_is_refused(tmp_path):
    film(path := tmp_path / "a.mp4", 4)
    path.write_bytes(path.read_bytes().replace(b"moov", b"junk"))
    with pytest.raises(TpdnetError, match=r"a\.mp4: .*truncated"):
        open_frames(path)


def test_a_video_is_turned_upright_by_its_rotation_tag(tmp_path):
    with VideoWriter(tmp_path / "a.mov", 25) as video:
        video.write(np.vstack([grey(250, (16, 64)), grey(0, (32, 64))]))
    data = bytearray((tmp_path / "a.mov").read_bytes())
    struct.pack_into(">5i", data, data.rindex(b"tkhd") + 44, 0, 1 << 16, 0, -1 << 16, 0)
    (tmp_path / "a.mov").write_bytes(data)
    (frame,) = open_frames(tmp_path / "a.mov")
    assert frame.image.shape == (64, 48, 3)
    assert frame.image[:, -8:].min() > 200  # The tag is a quarter turn clockwise.


def test_a_clip_that_hides_its_first_frames_is_whole(tmp_path):
    with VideoWriter(tmp_path / "a.mp4", 12.5) as video:
        for _ in range(30):
            video.write(grey(90))
    data = bytearray((tmp_path / "a.mp4").read_bytes())
    (ticks_per_s,) = struct.unpack_from(">I", data, data.rindex(b"mdhd") + 16)
    struct.pack_into(">I", data, data.rindex(b"elst") + 16, round(8 / 12.5 * ticks_per_s))
    (tmp_path / "a.mp4").write_bytes(data)
    source = open_frames(tmp_path / "a.mp4")
    assert (len(list(source)), source.count, source.lost) == (22, 22, 0)


@pytest.mark.parametrize(("stated_s", "lost"), [(3.2, 0), (8, 75)])
def test_a_last_picture_may_be_held_a_little(tmp_path, stated_s, lost):
    film(tmp_path / "a.mkv", 25)
    data = (tmp_path / "a.mkv").read_bytes()
    (tmp_path / "a.mkv").write_bytes(
        data.replace(struct.pack(">d", 2000), struct.pack(">d", 1000 * stated_s))
    )
    source = open_frames(tmp_path / "a.mkv")
    assert (len(list(source)), source.count, source.lost) == (25, 25 + lost, lost)


def test_a_bad_frame_does_not_end_a_video(tmp_path):
    film(tmp_path / "a.avi", 8)
    pieces = (tmp_path / "a.avi").read_bytes().split(b"\xff\xd8")
    size = pieces[5].index(b"\xff\xd9")
    pieces[5] = bytes(size) + pieces[5][size:]
    (tmp_path / "a.avi").write_bytes(b"\xff\xd8".join(pieces))
    frames = list(open_frames(tmp_path / "a.avi").read())
    assert [frame.index for frame in frames] == list(range(8))
    assert [frame.index for frame in frames if isinstance(frame, BadFrame)] == [4]


@pytest.mark.parametrize("suffix", CODECS)
def test_a_name_need_not_be_utf_8(tmp_path, suffix):
    film(path := tmp_path / os.fsdecode(b"Stra\xdfe: 1" + suffix.encode()), 2)
    assert len(list(open_frames(path))) == 2


@pytest.mark.parametrize("suffix", CODECS)
def test_stamps_are_kept_but_for_a_clock_that_is_set(tmp_path, suffix):
    with VideoWriter(path := tmp_path / f"a{suffix}", 25) as video:
        for stamp_ms in (5000, 5040, 5200, 20_000, 100, 10**9, 10**9 + 80):
            video.write(grey(90), stamp_ms * 10**6)
    source = open_frames(path)
    assert [frame.stamp_ns / 1e6 for frame in source] == [0, 40, 200, 15_000, 15_040, 15_080, 15_160]
    assert not source.lost


def test_an_mp4_is_what_browsers_play(tmp_path):
    with VideoWriter(path := tmp_path / "a.mp4", 30000 / 1001) as video:
        for _ in range(3):
            video.write(grey(90, (375, 1241)))
    with av.open(path) as file:
        context, seconds = file.streams.video[0].codec_context, file.duration / av.time_base
        assert (context.name, context.pix_fmt, context.width, context.height) == (
            "h264",
            "yuv420p",
            1242,
            376,
        )
    assert seconds == pytest.approx(0.1001, abs=0.001)
    assert path.read_bytes().index(b"moov") < path.read_bytes().index(b"mdat")


@pytest.mark.parametrize("suffix", CODECS)
def test_colours_come_back(tmp_path, suffix):
    with VideoWriter(path := tmp_path / f"a{suffix}", 25) as video:
        video.write(np.full((48, 64, 3), (20, 200, 240), np.uint8))
    np.testing.assert_allclose(next(iter(open_frames(path))).image[24, 32], (20, 200, 240), atol=4)


def test_a_playlist_named_like_a_video_opens_nothing(tmp_path):
    film(tmp_path / "other.mp4", 2)
    (tmp_path / "a.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    with pytest.raises(TpdnetError, match="cannot be opened as a video"):
        open_frames(tmp_path / "a.mp4")


def test_a_title_need_not_be_utf_8(tmp_path):
    film(path := tmp_path / "a.mkv", 2)
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"L\xe4vf"))
    assert len(list(open_frames(path))) == 2
