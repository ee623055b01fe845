"""`tpdnet calibrate`."""

from dataclasses import replace
from pathlib import Path

from tyro.conf import OmitArgPrefixes

from tpdnet_core.cli.playback_options import PlaybackOptions, warn
from tpdnet_core.inference.pipeline_config import PipelineConfig

FOLDER_FPS = 10.0


def main(
    source: Path,
    /,
    *,
    out: Path,
    lane_width_m: float = 0.0,
    rectified: bool = False,
    detection: OmitArgPrefixes[PlaybackOptions],
) -> None:
    """Find the camera's height, pitch and yaw from half a minute of driving along a marked, flat road.

    Args:
        source: A video, a bag, or a folder of successive images, which are taken at 10 a second or at --fps.
        out: A new parameter file for the node. The commands take it as --mounting.
        lane_width_m: Between the centres of the lane's two lines. It gives the height. Without it, the height
            stays that of --camera-height-m or of the bag's transforms.
        rectified: The images are rectified. Default: judge by their topic and CameraInfo.
    """
    from tpdnet_core.files import atomic_path, refuse_existing
    from tpdnet_core.media.sources import open_frames
    from tpdnet_core.recordings.calibrate import calibrate
    from tpdnet_core.road.mounting_file import mounting_text

    refuse_existing(out)
    widest_m = min(max(2 * lane_width_m, PipelineConfig.max_lane_width_m), 20)
    setup = detection.setup(
        PipelineConfig(lane_width_m=lane_width_m, max_lane_width_m=widest_m, rectified=rectified)
    )
    with open_frames(source, detection.topic, detection.camera_info_topic) as frames:
        if not frames.is_sequence:
            setup = replace(setup, fps=setup.fps or FOLDER_FPS)
        found = calibrate(frames, detection.detector(), setup)
    with atomic_path(out) as scratch:
        scratch.write_text(
            mounting_text(found.vehicle, f"Found by tpdnet calibrate.\n{found}"), encoding="utf-8"
        )
    warn(found.warnings)
    print(f"{found}\nWritten to {out}")
