"""A camera, listeners and service clients around the node under test."""

import itertools
import os
import threading
import time
from contextlib import ExitStack, contextmanager

import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rcl_interfaces.srv import SetParametersAtomically
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.publisher import PublisherEventCallbacks
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import Image
from tpdnet_ros.msg import LaneArray

from tpdnet_core import Lane, LaneType
from tpdnet_core.road.camera import Camera, Mounting
from tpdnet_ros.conversions import header_at, image_message
from tpdnet_ros.node import LaneDetectorNode
from tpdnet_ros.replay.sandbox import running_node

TIMEOUT_S = 120
RELIABLE = QoSProfile(depth=100)
BEST_EFFORT = QoSProfile(depth=5, reliability=ReliabilityPolicy.BEST_EFFORT)
CAMERA, MOUNTING = Camera.pinhole(320, 180, 70), Mounting(height_m=1.5, pitch_rad=0.05, x_m=1.0)
BLANK = np.zeros((CAMERA.height, CAMERA.width, 3), np.uint8)
_numbers = itertools.count()


def until(condition, timeout_s=TIMEOUT_S):
    """The first true value of `condition()`."""
    deadline_s = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline_s, "the condition never came true"
        time.sleep(0.005)
    return value


def lines_at(*ys_m, camera=CAMERA, mounting=MOUNTING):
    """Straight lines on the road, `ys_m` to the left, as a perfect detector sees them."""
    xs_m = np.geomspace(6, 50, 30)
    ground = (np.stack([xs_m, np.full_like(xs_m, y_m)], axis=1) for y_m in ys_m)
    return [Lane(camera.to_pixels(points_m, mounting), 0.9, LaneType.SOLID) for points_m in ground]


class ScriptedDetector:
    """Gives `lanes`, or raises `error`, once `gate` is open, and keeps what it saw."""

    runtime = "scripted"

    def __init__(self):
        self.lanes, self.error, self.confidence, self.seen = lines_at(1.8, -1.8), None, 0.5, []
        self.gate = threading.Event()
        self.gate.set()

    def __call__(self, image, horizon_px=None):
        self.seen.append(image.copy())
        assert self.gate.wait(TIMEOUT_S)
        if self.error:
            raise self.error
        return [lane for lane in self.lanes if lane.confidence >= self.confidence]


@contextmanager
def spinning(node):
    """Spin a node on its own thread, and destroy it afterwards."""
    executor, done = SingleThreadedExecutor(context=node.context), threading.Event()
    executor.add_node(node)

    def spin():
        while not done.is_set():
            executor.spin_once(timeout_sec=0.5)

    thread = threading.Thread(target=spin)
    thread.start()
    try:
        yield
        assert thread.is_alive(), "an exception ended the executor"
    finally:
        done.set()
        executor.wake()
        thread.join()
        executor.shutdown()
        node.destroy_node()


def camera_context(attempts=5):
    """A DDS participant apart from the default one, as a camera's driver has, and known to it both ways.

    Now and then two participants of one process never finish discovering each other. So all rigs share one,
    which is replaced if that happens.
    """
    context = rclpy.Context()
    context.init(args=[])
    nodes = [rclpy.create_node("camera_side", context=context), rclpy.create_node("node_side")]
    publishers = [node.create_publisher(DiagnosticArray, "/handshake", RELIABLE) for node in nodes]
    for node in nodes:
        node.create_subscription(DiagnosticArray, "/handshake", lambda _: None, RELIABLE)
    try:
        until(
            lambda: (
                all(each.get_subscription_count() == 2 for each in publishers)
                and all(node.count_publishers("/handshake") == 2 for node in nodes)
            ),
            timeout_s=15,
        )
        # A participant lasts only while it has a node.
        return context, nodes
    except AssertionError:
        for node in nodes:
            node.destroy_node()
        context.shutdown()
        if attempts == 1:
            raise
        return camera_context(attempts - 1)


class Rig(ExitStack):
    """Everything is in one private namespace, /tf and /tf_static too for a node in this process."""

    def __init__(self, context):
        super().__init__()
        self.namespace = f"/rig_{os.getpid()}_{next(_numbers)}"
        self.node = rclpy.create_node("rig", namespace=self.namespace, context=context)
        self.enter_context(spinning(self.node))
        self.stamp_ns, self.camera, self.process = 10**18 + 123, None, None
        self.reports, self._clients = self.listen(DiagnosticArray, "/diagnostics"), {}
        self.answers = self.listen(LaneArray, "lane_detector/lanes")

    def start_here(self, *remappings, **parameters):
        """The node in this process."""
        remapped = ["--ros-args", "-r", "/tf:=tf", "-r", "/tf_static:=tf_static", "-r", "/clock:=clock"]
        remapped += [word for remapping in remappings for word in ("-r", remapping)]
        overrides = [Parameter(name, value=value) for name, value in parameters.items()]
        node = LaneDetectorNode(namespace=self.namespace, parameter_overrides=overrides, cli_args=remapped)
        assert node.start()
        self.enter_context(spinning(node))
        return node

    def start_built(self, parameters=None, **popen):
        """The installed program."""
        self.process = self.enter_context(running_node(self.namespace, parameters or {}, **popen))
        self.until(lambda: self.node.count_subscribers(f"{self.namespace}/image"))

    def until(self, condition):
        def checked():
            assert self.process is None or self.process.poll() is None, "the node has ended"
            return condition()

        return until(checked)

    def listen(self, kind, topic):
        received = []
        self.node.create_subscription(kind, topic, received.append, RELIABLE)
        return received

    def publisher(self, kind, topic, qos=RELIABLE):
        """A publisher that the node has subscribed to."""
        no_events = PublisherEventCallbacks(use_default_callbacks=False)  # They would delay its destruction.
        publisher = self.node.create_publisher(kind, topic, qos, event_callbacks=no_events)
        self.until(publisher.get_subscription_count)
        return publisher

    def plug_in(self, kind=Image, qos=RELIABLE):
        """Replace the camera."""
        self.unplug()
        self.camera = self.publisher(kind, "image", qos)

    def unplug(self):
        if self.camera is not None:
            self.node.destroy_publisher(self.camera)
        self.camera = None

    def send(self, frame=BLANK):
        """Publish an array or a message with the next stamp, and return its header."""
        if self.camera is None:
            self.plug_in()
        self.stamp_ns += 40_000_000
        header = header_at(self.stamp_ns, "camera")
        message = image_message(frame, header) if isinstance(frame, np.ndarray) else frame
        message.header = header
        self.camera.publish(message)
        return header

    def ask(self, frame=BLANK, inbox=None):
        """Send one frame, and return the message with its stamp from `inbox`, by default its LaneArray."""
        count, inbox = len(self.answers if inbox is None else inbox), self.answers if inbox is None else inbox
        stamp = self.send(frame).stamp
        return self.until(lambda: next((each for each in inbox[count:] if each.header.stamp == stamp), None))

    def stream_until(self, condition, frame=BLANK):
        """Send frames, as a camera does, until `condition()` is true. It outlasts discovery."""

        def step():
            self.send(frame)
            time.sleep(0.03)
            return condition()

        return self.until(step)

    def connect(self, *inboxes, frame=BLANK):
        """Stream until LaneArrays, and messages in each of `inboxes`, arrive. Then drain the node."""
        counts = [(inbox, len(inbox)) for inbox in (self.answers, *inboxes)]
        self.stream_until(lambda: all(len(inbox) > count for inbox, count in counts), frame)
        return self.ask(frame)

    def status(self):
        """The node's newest diagnostics as a dict, with `level` and `message`; empty before the first."""
        for report in reversed(self.reports):
            if (status := report.status[0]).name == f"{self.namespace}/lane_detector: lanes":
                values = {pair.key: pair.value for pair in status.values}
                return values | {"level": status.level, "message": status.message}
        return {}

    def status_with(self, text, key="message"):
        """The newest diagnostics if `key` has `text` in it, else None."""
        status = self.status()
        return status if text in status.get(key, "") else None

    def call(self, kind, service, **request):
        if service not in self._clients:
            self._clients[service] = self.node.create_client(kind, f"lane_detector/{service}")
        self.until(self._clients[service].service_is_ready)
        future = self._clients[service].call_async(kind.Request(**request))
        self.until(future.done)
        return future.result()

    def state(self):
        return self.call(GetState, "get_state").current_state.label

    def transition(self, label="", number=0):
        return self.call(ChangeState, "change_state", transition=Transition(id=number, label=label)).success

    def set(self, **values):
        parameters = [Parameter(name, value=value).to_parameter_msg() for name, value in values.items()]
        return self.call(SetParametersAtomically, "set_parameters_atomically", parameters=parameters).result
