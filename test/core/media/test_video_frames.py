"""Whole files are never called damaged, and damaged ones give only the pictures of the whole file."""

from fractions import Fraction

import av
import numpy as np
import pytest

from tpdnet_core.media.frame import Frame
from tpdnet_core.media.sources import open_frames
from tpdnet_core.media.video_frames import VIDEO_SUFFIXES

OPTIONS = {
    "libx264": {"x264-params": "keyint=10:scenecut=0:b-adapt=0"},
    "libx265": {"x265-params": "keyint=10:scenecut=0:log-level=none:pools=none", "preset": "ultrafast"},
    "libvpx": {"g": "10", "deadline": "realtime"},
}
ENCODERS = {
    **dict.fromkeys((".h265", ".265", ".hevc"), "libx265"),
    **dict.fromkeys((".webm", ".ogv"), "libvpx"),
    **dict.fromkeys((".wmv", ".asf"), "wmv2"),
    **dict.fromkeys((".mpg", ".mpeg"), "mpeg2video"),
    **dict.fromkeys((".mjpeg", ".mjpg"), "mjpeg"),
    ".y4m": "rawvideo",
    ".gif": "gif",
}
PIXELS = {"mjpeg": "yuvj420p", "gif": "rgb8"}
PERIOD_NS = 40_000_000


def film(path, images, encoder="libx264", ticks=None, sound_s=0, options=None):
    """At 25 ticks a second."""
    with av.open(path, "w", format="hevc" if path.suffix == ".265" else None) as file:
        stream = file.add_stream(encoder, 25, options or OPTIONS.get(encoder, {}))
        context = stream.codec_context
        (context.height, context.width), context.pix_fmt = images[0].shape[:2], PIXELS.get(encoder, "yuv420p")
        context.thread_count = 1
        if sound_s:
            sound = av.AudioFrame.from_ndarray(np.zeros((1, round(8000 * sound_s)), "i2"), "s16", "mono")
            sound.sample_rate, sound.pts, track = 8000, 0, file.add_stream("aac", 8000)
            file.mux(track.encode(sound) + track.encode())
        for tick, image in zip(ticks or range(len(images)), images, strict=True):
            picture = av.VideoFrame.from_ndarray(image, "bgr24")
            picture.pts, picture.time_base = tick, Fraction(1, 25)
            file.mux(stream.encode(picture))
        file.mux(stream.encode())
    return path


def whole(path):
    """The stamps, in frames."""
    source = open_frames(path)
    ticks = [frame.stamp_ns / PERIOD_NS for frame in source]
    assert (source.lost, source.problems, source.count) == (0, [], len(ticks))
    return ticks


@pytest.mark.parametrize("suffix", VIDEO_SUFFIXES)
def test_every_kind_of_file_opens(tmp_path, pan, suffix):
    path = film(tmp_path / f"a{suffix}", pan[:14], ENCODERS.get(suffix, "libx264"))
    assert whole(path) == list(range(14))
    shown = np.array(pan[:14], int)
    nearest = [np.abs(shown - frame.image).mean(axis=(1, 2, 3)).argmin() for frame in open_frames(path)]
    assert nearest == list(range(14))


@pytest.mark.parametrize("suffix", [".mkv", ".mp4", ".ts", ".flv"])
@pytest.mark.parametrize(("frames", "first", "sound_s"), [(30, 0, 4), (30, 750, 0), (5, 0, 0.3)])
def test_sound_that_runs_on_a_late_start_and_a_short_clip_are_whole(
    tmp_path, pan, suffix, frames, first, sound_s
):
    path = film(tmp_path / f"a{suffix}", pan[:frames], ticks=range(first, first + frames), sound_s=sound_s)
    assert whole(path) == list(range(frames))


@pytest.mark.parametrize("suffix", [".mkv", ".mp4", ".ts"])
def test_a_varying_rate_is_no_loss(tmp_path, pan, suffix):
    ticks = np.cumsum([0, *np.random.default_rng(0).choice([1, 1, 2, 20], 39)]).tolist()
    assert whole(film(tmp_path / f"a{suffix}", pan[:40], ticks=ticks)) == ticks


@pytest.mark.parametrize(("first", "second"), [(1800, 0), (0, 0), (0, 9000), (0, 25)])
def test_appended_recordings_share_one_time_line(tmp_path, pan, first, second):
    parts = [
        film(tmp_path / "a.ts", pan[:25], ticks=range(at + 5, at + 30)).read_bytes() for at in (first, second)
    ]
    (tmp_path / "a.ts").write_bytes(b"".join(parts))
    assert whole(tmp_path / "a.ts") == list(range(50))


@pytest.mark.parametrize("encoder", ["libx264", "libx265"])
@pytest.mark.parametrize("suffix", [".ts", ".mkv"])
def test_a_hole_is_reported_and_gives_no_broken_picture(tmp_path, pan, suffix, encoder):
    path = film(tmp_path / f"a{suffix}", pan, encoder)
    clean, data = {frame.stamp_ns: frame.image for frame in open_frames(path)}, path.read_bytes()
    with av.open(path) as file:
        starts = [packet.pos for packet in file.demux()]
    for first, last in [(13, 27), (22, 36), (16, 30), (25, 41)]:
        start, end = starts[first] + 30, starts[last] + 20
        for filling in (b"", bytes(end - start)):
            path.write_bytes(data[:start] + filling + data[end:])
            source = open_frames(path)
            frames = list(source.read())
            good = [frame for frame in frames if isinstance(frame, Frame)]
            assert all(np.array_equal(frame.image, clean[frame.stamp_ns]) for frame in good)
            assert len(good) >= 20 and good[-1].stamp_ns == 59 * PERIOD_NS
            assert len(frames) + source.lost == source.count == pytest.approx(60, abs=1)
            assert source.lost >= last - first - 2 and "frames are missing after" in source.problems[0]


def test_a_cut_transport_stream_does_not_end_in_half_a_picture(tmp_path, pan):
    path = film(tmp_path / "a.ts", pan[:11], options={"x264-params": "keyint=10:bframes=0"})
    path.write_bytes(path.read_bytes()[:-200])
    assert [isinstance(frame, Frame) for frame in open_frames(path).read()] == [True] * 10 + [False]


def test_the_colour_space_of_hd_cameras_is_followed(tmp_path):
    """Stored by BT.601 and labelled BT.709, a colour must come back as BT.709's matrix reads it."""
    image = np.full((48, 64, 3), (40, 180, 40), np.uint8)
    (frame,) = open_frames(film(tmp_path / "a.mp4", [image], options={"x264-params": "colormatrix=bt709"}))
    np.testing.assert_allclose(frame.image[24, 32], (36, 158, 30), atol=4)
