"""`tpdnet predict`."""

import sys
from pathlib import Path

from tyro.conf import OmitArgPrefixes

from tpdnet_core.cli.playback_options import PlaybackOptions, warn
from tpdnet_core.inference.pipeline_config import PipelineConfig

SOME_FRAMES_FAILED = 3


def main(
    source: Path,
    /,
    *,
    json: Path | None = None,
    overlay: Path | None = None,
    detection: OmitArgPrefixes[PlaybackOptions],
    pipeline: OmitArgPrefixes[PipelineConfig],
) -> int:
    """Detect lanes. Videos and bags are tracked as in the node; images stand alone.

    The exit status is 3 where some frames could not be read. The results of the others are written.

    Args:
        source: An image, a folder of images, a video or a bag.
        json: A new file for one JSON object per frame and line. Without --json and --overlay, these go to
            standard output.
        overlay: A new video (.mp4, .mov, .mkv, .avi), image or folder for the frames with their lanes drawn.
        pipeline: As the node's parameters of the same names.
    """
    from tpdnet_core.media.sources import open_frames
    from tpdnet_core.recordings.predict import predict

    with open_frames(source, detection.topic, detection.camera_info_topic) as frames:
        detector = detection.detector()
        outcome = predict(frames, detector, detection.setup(pipeline), json, overlay)
    warn(outcome.warnings)
    print(f"Frames: {outcome.frames}. Lanes: {outcome.lanes}. Ran with {detector.runtime}.", file=sys.stderr)
    return SOME_FRAMES_FAILED if outcome.failed else 0
