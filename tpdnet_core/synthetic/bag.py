"""A rendered drive as a bag, as a vehicle would record it, with its exact labels."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from tpdnet_core.lane import Image
from tpdnet_core.media.bag.frames import CAMERA_INFO, COMPRESSED_IMAGE, IMAGE
from tpdnet_core.media.bag.reader import TF_MESSAGE
from tpdnet_core.media.bag.writer import BagWriter, write_bag
from tpdnet_core.media.frame import NS_PER_S
from tpdnet_core.media.images import encode_image
from tpdnet_core.messages.builder import DEFINITIONS, MessageBuilder
from tpdnet_core.road.camera import Camera, Mounting
from tpdnet_core.road.odometry import Motion
from tpdnet_core.synthetic.drive import Drive
from tpdnet_core.synthetic.view import intrinsics

START_NS = 1_700_000_000 * NS_PER_S
VEHICLE_FRAME, CAMERA_FRAME = "base_link", "camera_optical"
IMAGE_TOPIC, CAMERA_INFO_TOPIC, LABEL_TOPIC = "/camera/image_raw", "/camera/camera_info", "/labels"
ODOMETRY_TOPIC = "/odom"


def write_drive_bag(path: Path, drive: Drive, *, raw: bool = False) -> None:
    """An MCAP bag with /tf_static, odometry, CameraInfo, LaneArray labels and JPEG or `raw` bgr8 images."""
    with write_bag(path, DEFINITIONS) as bag:
        builder, camera = MessageBuilder(bag.types), drive.camera
        bag.write("/tf_static", _mounting(bag, drive.mounting), START_NS, latched=True)
        for frame in drive.on_all_cores():
            at_ns = START_NS + round(frame.stamp_s * NS_PER_S)
            header = bag.header(at_ns, CAMERA_FRAME)
            bag.write(ODOMETRY_TOPIC, _odometry(bag, frame.motion, at_ns), at_ns)
            bag.write(CAMERA_INFO_TOPIC, _camera_info(bag, camera, header), at_ns)
            bag.write(
                IMAGE_TOPIC + ("" if raw else "/compressed"), _image(bag, frame.image, header, raw), at_ns
            )
            bag.write(
                LABEL_TOPIC, builder.lane_array(frame.lanes, camera.width, camera.height, header), at_ns
            )


def _image(bag: BagWriter, image: Image, header: Any, raw: bool) -> Any:
    if not raw:
        data = np.frombuffer(encode_image(image), np.uint8)
        return bag.types[COMPRESSED_IMAGE](header=header, format="bgr8; jpeg compressed bgr8", data=data)
    height, width = image.shape[:2]
    return bag.types[IMAGE](
        header=header,
        height=height,
        width=width,
        encoding="bgr8",
        is_bigendian=0,
        step=3 * width,
        data=image.ravel(),
    )


def _camera_info(bag: BagWriter, camera: Camera, header: Any) -> Any:
    return bag.types[CAMERA_INFO](
        header=header,
        height=camera.height,
        width=camera.width,
        distortion_model="plumb_bob",
        d=np.zeros(5),
        k=intrinsics(camera).ravel(),
        r=np.eye(3).ravel(),
        p=(intrinsics(camera) @ np.eye(3, 4)).ravel(),
        binning_x=0,
        binning_y=0,
        roi=bag.types["sensor_msgs/msg/RegionOfInterest"](0, 0, 0, 0, False),
    )


def _odometry(bag: BagWriter, motion: Motion, at_ns: int) -> Any:
    """With a twist, and no pose."""

    def make(name: str, *values: Any) -> Any:
        return bag.types[f"geometry_msgs/msg/{name}"](*values)

    pose = make("Pose", make("Point", 0.0, 0.0, 0.0), make("Quaternion", 0.0, 0.0, 0.0, 1.0))
    twist = make("Twist", make("Vector3", motion[0], 0.0, 0.0), make("Vector3", 0.0, 0.0, motion[1]))
    return bag.types["nav_msgs/msg/Odometry"](
        bag.header(at_ns, "odom"),
        VEHICLE_FRAME,
        make("PoseWithCovariance", pose, np.zeros(36)),
        make("TwistWithCovariance", twist, np.zeros(36)),
    )


def _mounting(bag: BagWriter, mounting: Mounting) -> Any:
    stamped, transform, vector, quaternion = (
        bag.types[f"geometry_msgs/msg/{name}"]
        for name in ("TransformStamped", "Transform", "Vector3", "Quaternion")
    )
    pose = transform(
        vector(*mounting.position_m), quaternion(*Rotation.from_matrix(mounting.rotation).as_quat())
    )
    return bag.types[TF_MESSAGE]([stamped(bag.header(START_NS, VEHICLE_FRAME), CAMERA_FRAME, pose)])
