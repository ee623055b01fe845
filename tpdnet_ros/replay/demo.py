"""`make demo`: starts the real node, streams a drive to it over DDS, and writes an overlay video."""

import argparse
import itertools
import math
import os
import sys
import threading
from collections.abc import Iterator
from pathlib import Path

from rclpy.node import Node
from tqdm import tqdm

from tpdnet_core.media.frame import NS_PER_S, Frame, FrameSource
from tpdnet_core.media.sources import open_frames
from tpdnet_core.synthetic.drive import Drive
from tpdnet_core.terminal import printable
from tpdnet_ros.conversions import pinhole_info
from tpdnet_ros.process import exit_status, ros_context, stop_requests
from tpdnet_ros.replay.command import report
from tpdnet_ros.replay.player import Player, PlayOptions
from tpdnet_ros.replay.sandbox import check_exit, private_network, running_node

OUT = Path("out")


class RenderedDrive(FrameSource):
    """A synthetic drive with its calibration, rendered ahead: rendering is slower than the node."""

    path = Path("rendered-drive")

    def __init__(self) -> None:
        drive = Drive(frames=200, width=960, height=540)
        self.fps, info, mounting = drive.fps, pinhole_info(drive.camera), drive.mounting
        self.parameters = {
            "camera_height_m": mounting.height_m,
            "camera_pitch_deg": math.degrees(mounting.pitch_rad),
            "camera_x_m": mounting.x_m,
        }
        self._frames = []
        for index, frame in enumerate(tqdm(drive, "Rendering a synthetic drive", unit="frame", disable=None)):
            self._frames.append(Frame(frame.image, round(frame.stamp_s * NS_PER_S), "", index, None, info))

    def read(self) -> Iterator[Frame]:
        return iter(self._frames)


def demo(footage: Path | None) -> None:
    """Each frame waits for the last one's answer, so a slow machine lowers the rate rather than skipping."""
    with open_frames(footage) if footage else RenderedDrive() as source, stop_requests() as stop:
        names = (OUT / f"{source.path.stem}-lanes{f'-{n}' * (n > 1)}.mp4" for n in itertools.count(1))
        overlay = next(path for path in names if not path.exists())
        namespace = f"/demo_{os.getpid()}"
        parameters = {"stale_after_s": 60.0}  # No warning while DDS discovers the two processes.
        if isinstance(source, RenderedDrive):
            parameters |= source.parameters
        with private_network(large_images=True), running_node(namespace, parameters) as node, ros_context([]):

            def stop_with_node() -> None:
                node.wait()
                stop.set()

            threading.Thread(target=stop_with_node, daemon=True).start()
            print(f"Streaming {printable(str(footage or 'the synthetic drive'))} in lockstep.", flush=True)
            playback = PlayOptions(lockstep=True, overlay=overlay)
            report(Player(Node("replay", namespace=namespace), source, playback, stop))
            check_exit(node)
        if overlay.exists():
            print(f"overlay  {printable(str(overlay))}")


def main() -> int:
    """Return the exit status."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("footage", nargs="?", type=Path, help="a video, a bag or a folder of images")
    footage = parser.parse_args().footage
    return exit_status("demo", lambda: demo(footage and footage.expanduser()))


if __name__ == "__main__":
    sys.exit(main())
