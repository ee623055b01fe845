"""Load on the built node, over DDS on this machine. The frames are synthetic.

source scripts/env.sh && python benchmarks/node_load.py --duration-s 600
"""

import array
import itertools
import math
import random
import threading
import time
from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import cycle, islice
from pathlib import Path
from typing import Any, Literal

import av
import cv2
import numpy as np
import psutil
import rclpy
import tyro
from rclpy.node import Node
from sensor_msgs.msg import CompressedImage
from std_msgs.msg import Header
from tpdnet_ros.msg import LaneArray

from tpdnet_core import LaneDetector
from tpdnet_core.inference.preprocess import View
from tpdnet_core.lane import Image
from tpdnet_core.media.images import encode_image
from tpdnet_core.synthetic.drive import Drive
from tpdnet_ros.camera_input import CameraInput
from tpdnet_ros.conversions import header_at, image_message, pinhole_info
from tpdnet_ros.process import ros_context, stop_requests
from tpdnet_ros.replay.feeder import Feeder
from tpdnet_ros.replay.sandbox import check_exit, private_network, running_node

NAMESPACE = "/load"
DISTINCT_FRAMES = 25
RENDERED_WIDTH = 1280
"""Larger frames are scaled up from this."""
TURNS = 150
"""The node and a detector in this process take turns at a frame, since a machine's speed drifts."""
MIN_PAUSE_S = 0.005
"""The node works on the metres after it has answered."""
IDLE_S = 3.0
CAMERA_HEAD_START_S = 4.0
"""Fast DDS may leave a newcomer unseen during a participant's own first 3.5 s."""


def main(
    rate_hz: float = 30.0,
    width: int = 1280,
    height: int = 720,
    encoding: Literal["bgr8", "rgb8", "yuyv", "jpeg", "h264"] = "bgr8",
    duration_s: float = 20.0,
    malformed_share: float = 0.0,
    calibrated: bool = True,
    profile: bool = True,
    device: str = "auto",
    weights: Path | None = None,
) -> None:
    """Feed the node at a fixed rate, and report its answers, latency, start-up time and memory.

    Args:
        rate_hz: Frames sent a second.
        width: Of the frames, in pixels.
        height: Of the frames, in pixels.
        encoding: Of the frames. `jpeg` and `h264` send CompressedImages.
        duration_s: Of the run, after a warm-up.
        malformed_share: The share of frames, 0 to 1, that are sent without their data.
        calibrated: Give a CameraInfo and a mounting, so that the node also computes metres.
        profile: Use config/fastdds_large_images.xml.
        device: The node's.
        weights: The node's. By default the shipped ones.
    """
    shrink = max(width / RENDERED_WIDTH, 1)
    drive = Drive(
        frames=DISTINCT_FRAMES, width=round(width / shrink), height=round(height / shrink), lane_change=False
    )
    images = [cv2.resize(frame.image, (width, height)) for frame in drive]
    images += images[-2:0:-1]  # There and back, so that the lanes never jump.
    messages = as_h264(images) if encoding == "h264" else [encoded(image, encoding) for image in images]
    own_input = CameraInput(reject=print)
    camera = drive.camera.resized(width, height)
    detector = LaneDetector.load(weights, device)
    view = detector.search(images[:1])[0].view
    parameters: dict[str, object] = {"stale_after_s": 60.0, "device": device, "weights": str(weights or "")}
    if calibrated:
        pitch_deg = math.degrees(drive.mounting.pitch_rad)
        parameters |= {"camera_height_m": drive.mounting.height_m, "camera_pitch_deg": pitch_deg}

    with stop_requests() as stop, private_network(large_images=profile), ros_context([]):
        probe = Node("probe", namespace=NAMESPACE)
        stop.wait(CAMERA_HEAD_START_S)
        started_s = time.monotonic()
        with running_node(NAMESPACE, parameters) as child:
            await_first_lanes(probe, messages[0], lambda: stop.is_set() or child.poll() is not None)
            check_exit(child)
            start_up_s, node = time.monotonic() - started_s, psutil.Process(child.pid)
            with Feeder(Node("camera", namespace=NAMESPACE), stop, type(messages[0])) as feeder:
                feeder.connect(pinhole_info(camera) if calibrated else None)
                # Evenly stamped, since the turns' pauses would pass for lost video packets.
                stamps_ns = itertools.count(time.time_ns(), round(1e9 / rate_hz))
                turns = [
                    take_turns(feeder, stamped(message, next(stamps_ns)), own_input, detector, view, rate_hz)
                    for message in islice(cycle(messages), TURNS)
                    if not stop.is_set()
                ]
                start_mb, begun_s = node.memory_info().rss / 1e6, time.monotonic()
                count = round(duration_s * rate_hz)
                latencies_s, sent, good = feed(feeder, messages, count, rate_hz, malformed_share, stop)
                taken_s, end_mb = time.monotonic() - begun_s, node.memory_info().rss / 1e6
                feeder.finish()
            idle_percent = node.cpu_percent(IDLE_S)
    alone_s, decoding_s, detector_s = np.transpose(turns)
    overhead_ms = 1000 * np.median(alone_s - decoding_s - detector_s)

    print(f"{width}x{height} {encoding}, {detector.runtime}")
    print(f"sent        {sent} frames at {sent / taken_s:.1f} Hz, {sent - good} of them malformed")
    print(f"answered    {len(latencies_s)}, {100 * len(latencies_s) / max(good, 1):.2f} % of the good ones")
    print(f"latency     {spread(latencies_s)}, from publishing an image to receiving its lanes")
    print(f"one frame   {spread(alone_s)}, the same with no other frame in the way")
    print(f"detector    {spread(detector_s)}, one look at the same pace in this process")
    print(f"decoding    {spread(decoding_s)}, from the message to BGR, also in this process")
    print(f"overhead    {overhead_ms:.1f} ms: median of one frame less decoding and detector, turn by turn")
    print(f"start-up    {start_up_s:.2f} s to the first lanes")
    print(f"memory      {start_mb:.0f} MB resident after the warm-up, {end_mb:.0f} MB at the end")
    print(f"idle        {idle_percent:.1f} % of a core")


def encoded(image: Image, encoding: str) -> Any:
    if encoding == "jpeg":
        return CompressedImage(format="jpeg", data=array.array("B", encode_image(image)))
    message = image_message(image, Header())
    if encoding != "bgr8":
        pixels = cv2.cvtColor(image, {"rgb8": cv2.COLOR_BGR2RGB, "yuyv": cv2.COLOR_BGR2YUV_YUY2}[encoding])
        message.encoding, message.step = encoding, pixels.strides[0]
        message.data = array.array("B", pixels.tobytes())
    return message


def stamped(message: Any, stamp_ns: int) -> Any:
    message.header = header_at(stamp_ns, "camera")
    return message


def as_h264(images: Sequence[Image]) -> list[CompressedImage]:
    """As a camera encodes: without B-frames, and with a key frame about every second."""
    encoder = av.CodecContext.create("libx264", "w")
    encoder.height, encoder.width = images[0].shape[:2]
    encoder.pix_fmt, encoder.time_base, encoder.gop_size = "yuv420p", Fraction(1, 30), len(images) // 2
    encoder.options = {"preset": "veryfast", "tune": "zerolatency", "crf": "20", "sc_threshold": "0"}
    packets = [
        each for image in images for each in encoder.encode(av.VideoFrame.from_ndarray(image, "bgr24"))
    ]
    return [CompressedImage(format="h264", data=array.array("B", bytes(packet))) for packet in packets]


def await_first_lanes(probe: Node, message: Any, give_up: Callable[[], bool]) -> None:
    answers: list[LaneArray] = []
    probe.create_subscription(LaneArray, "lane_detector/lanes", answers.append, 1)
    publisher = probe.create_publisher(type(message), "image", 1)
    while not answers and not give_up():
        if publisher.get_subscription_count():
            publisher.publish(message)
        rclpy.spin_once(probe, timeout_sec=0.05)
    probe.destroy_node()


def feed(
    feeder: Feeder,
    messages: Sequence[Any],
    count: int,
    rate_hz: float,
    malformed_share: float,
    stop: threading.Event,
) -> tuple[list[float], int, int]:
    """The answers' latencies, the number of frames sent, and how many of those were well-formed."""
    latencies_s: list[float] = []
    chance, due_s, sent, good = random.Random(0), time.monotonic(), 0, 0
    while sent < count and not stop.wait(due_s - time.monotonic()):
        # The last frame is good, so that its answer settles all before it.
        malformed = chance.random() < malformed_share and sent < count - 1
        message = type(messages[0])() if malformed else messages[sent % len(messages)]
        feeder.send(stamped(message, time.time_ns()))
        sent, good = sent + 1, good + (not malformed)
        due_s = max(due_s + 1 / rate_hz, time.monotonic() - 0.5 / rate_hz)
        latencies_s += [each.latency_s for each in feeder.settled(wait=sent == count) if each.answer]
    return latencies_s, sent, good


def take_turns(
    feeder: Feeder,
    message: Any,
    own_input: CameraInput,
    detector: LaneDetector,
    view: View,
    rate_hz: float,
) -> tuple[float, float, float]:
    """The node's latency, then decoding's time and the detector's. Each follows a pause, which slows it."""
    feeder.send(message)
    latency_s = next((each.latency_s for each in feeder.settled(wait=True) if each.answer), math.nan)
    pause_s = max(MIN_PAUSE_S, 1 / rate_hz - latency_s)
    time.sleep(pause_s)
    begun_s = time.monotonic()
    message.header = Header()  # Without stamps, no pause of this process passes for a lost packet.
    image = own_input.frames(message, begun_s)[0].pixels()
    decoded_s = time.monotonic()
    detector.look([image], [view])
    ended_s = time.monotonic()
    time.sleep(pause_s)
    return latency_s, decoded_s - begun_s, ended_s - decoded_s


def spread(times_s: Sequence[float] | np.ndarray) -> str:
    if not len(times_s):
        return "none"
    median_ms, high_ms = 1000 * np.percentile(times_s, [50, 99])
    return f"{median_ms:.1f} ms median, {high_ms:.1f} ms 99th percentile"


if __name__ == "__main__":
    tyro.cli(main)
