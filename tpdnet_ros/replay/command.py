"""`ros2 run tpdnet_ros replay`."""

import math
import sys
from functools import partial
from pathlib import Path

import tyro
from rclpy.node import Node
from rclpy.utilities import remove_ros_args
from tyro.conf import OmitArgPrefixes

from tpdnet_core.cli.camera_options import CameraOptions
from tpdnet_core.errors import TpdnetError
from tpdnet_core.files import refuse_existing
from tpdnet_core.media.sources import open_frames
from tpdnet_core.terminal import printable
from tpdnet_ros.process import exit_status, ros_context, stop_requests
from tpdnet_ros.replay.player import Player, PlayOptions


def replay(
    source: Path,
    /,
    topic: str | None = None,
    camera_info_topic: str | None = None,
    rate: float = 1.0,
    loop: bool = False,
    lockstep: bool = False,
    clock: bool = True,
    overlay: Path | None = None,
    *,
    camera: OmitArgPrefixes[CameraOptions],
) -> None:
    """Play a bag, a video or a folder of images into the running node, and report drops and latency.

    Args:
        source: A bag, a video, an image or a folder of images.
        topic: A bag's image topic, where it has several.
        camera_info_topic: A bag's CameraInfo topic, where it is not beside the image's.
        rate: A multiple of the recorded speed.
        loop: Start again at the end, until Ctrl-C.
        lockstep: Also wait for each answer before the next frame, so that none is dropped.
        clock: Publish each frame's stamp on /clock.
        overlay: A new video file for the frames with the node's lanes.
    """
    if not 0.001 <= rate < math.inf:
        raise TpdnetError(f"--rate takes 0.001 or more, not {rate}")
    if overlay:
        refuse_existing(overlay)
    with open_frames(source, topic, camera_info_topic) as frames, stop_requests() as stop:
        options = PlayOptions(rate, loop, lockstep, clock, overlay, partial(print, flush=True), camera)
        report(Player(Node("replay"), frames, options, stop))


def report(player: Player) -> None:
    """Run a player, and print what it measured. Raises TpdnetError if the node answered nothing."""
    tally = player.run()
    print(tally.summary(), flush=True)
    for problem in player.problems:
        print(f"warning: {printable(problem)}", file=sys.stderr)
    if tally.sent > 1 and not tally.latencies_s:
        raise TpdnetError("the node answered no frame; its log and /diagnostics say why")


def main() -> int:
    """Return the exit status."""

    def run() -> None:
        with ros_context(sys.argv):
            tyro.cli(replay, args=remove_ros_args(sys.argv)[1:], prog="ros2 run tpdnet_ros replay")

    return exit_status("replay", run)
