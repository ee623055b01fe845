"""`tpdnet extract`."""

from pathlib import Path
from typing import Literal

from tyro.conf import OmitArgPrefixes

from tpdnet_core.cli.playback_options import PlaybackOptions, warn
from tpdnet_core.inference.pipeline_config import PipelineConfig


def main(
    bag: Path,
    /,
    *,
    out: Path,
    frames: int = 100,
    format: Literal["labelme", "cvat"] = "labelme",
    rectified: bool = False,
    detection: OmitArgPrefixes[PlaybackOptions],
) -> None:
    """Pick varied frames on which the model is unsure, and write them with its lanes, for you to correct.

    Args:
        bag: A bag. A video or a folder of images works too.
        out: A new or empty folder.
        frames: How many to pick at most. Near-duplicates are never picked.
        format: The labelling tool that the pre-labels are for.
        rectified: The images are rectified, so CameraInfo's R and P place the horizon.
    """
    from tpdnet_core.files import refuse_existing
    from tpdnet_core.media.sources import open_frames
    from tpdnet_core.recordings.extract import FAINT, extract

    refuse_existing(out)
    with open_frames(bag, detection.topic, detection.camera_info_topic) as source:
        detector = detection.detector()
        threshold, setup = detector.confidence, detection.setup(PipelineConfig(rectified=rectified))
        detector.confidence = FAINT * threshold
        written, warnings = extract(source, detector, threshold, setup, out, frames, format)
    warn(warnings)
    print(f"Wrote {written} model-labelled frames to {out}. Correct them before you train or score on them.")
