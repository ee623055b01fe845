"""`tpdnet synth`."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

import tyro

from tpdnet_core.errors import TpdnetError
from tpdnet_core.synthetic.scene.weather import Sky

MAX_FRAMES = 10_000_000


@dataclass(frozen=True)
class DriveOptions:
    """These apply with --drive."""

    fps: float = 25.0
    """Frames a second."""
    curves: bool = True
    """Bends to either side."""
    lane_change: bool = True
    """Move one lane to the left, halfway through."""
    traffic: bool = True
    """Vehicles that hide parts of the lines."""
    pitch_swing_deg: float = 1.0
    """The amplitude of the camera's nodding."""
    sky: Sky = "sunny"
    """The light and the weather."""


def main(
    out: Path,
    /,
    frames: int = 250,
    seed: int = 0,
    width: int | None = None,
    height: int | None = None,
    backgrounds: tuple[Path, ...] = (),
    drive: Literal["video", "frames", "bag"] | None = None,
    driving: tyro.conf.OmitArgPrefixes[DriveOptions] = DriveOptions(),
) -> None:
    """Render roads with exact labels: independent frames as a LabelMe data set, or one drive.

    Args:
        out: A new or empty folder.
        frames: How many to render.
        seed: The same seed gives the same frames.
        width: In pixels. By default 640, and 1280 for a drive.
        height: In pixels. By default each frame has its own aspect ratio, and a drive has 16:9.
        backgrounds: Labelled data sets whose train splits lend scenery and road surfaces to half the frames.
        drive: Render one drive, as a video, labelled frames or a bag, with its truth and calibration.
    """
    from tpdnet_core.synthetic.drive import Drive
    from tpdnet_core.synthetic.output import write_dataset, write_drive

    if not 0 < frames <= MAX_FRAMES:
        raise TpdnetError(f"--frames takes 1 to {MAX_FRAMES:,}, not {frames}")
    if seed < 0:
        raise TpdnetError(f"--seed takes 0 or more, not {seed}")
    if drive:
        if backgrounds:
            raise TpdnetError("--backgrounds is for data sets, not for a --drive")
        width = 1280 if width is None else width
        height = width * 9 // 32 * 2 if height is None else height
        if drive == "video" and (width % 2 or height % 2):
            raise TpdnetError(f"a video needs an even width and height, not {width}x{height}")
        rendered = Drive(seed, frames, width=width, height=height, **asdict(driving))
        if drive == "bag":
            from tpdnet_core.synthetic.bag import write_drive_bag

            write_drive_bag(out, rendered)
        else:
            write_drive(out, rendered, drive == "video")
    else:
        if changed := [
            name for name, value in asdict(driving).items() if value != getattr(DriveOptions, name)
        ]:
            raise TpdnetError(f"--{changed[0].replace('_', '-')} needs --drive video, frames or bag")
        write_dataset(out, frames, seed, 640 if width is None else width, height, backgrounds)
    print(f"Wrote {frames} frames to {out}")
