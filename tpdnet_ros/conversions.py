"""Between rclpy's messages and the values of tpdnet_core."""

import array
from typing import Any

import numpy as np
from geometry_msgs.msg import Quaternion, Transform, TransformStamped, Vector3
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo, RegionOfInterest
from sensor_msgs.msg import Image as ImageMessage
from std_msgs.msg import Header

from tpdnet_core.lane import Image
from tpdnet_core.road.camera import Camera, Mounting


def header_at(stamp_ns: int, frame_id: str) -> Header:
    """A header with this stamp."""
    header = Header(frame_id=frame_id)
    header.stamp.sec, header.stamp.nanosec = divmod(stamp_ns, 10**9)
    return header


def image_message(image: Image, header: Header) -> ImageMessage:
    """A bgr8 Image. Given anything but an array.array, Humble checks every byte in Python."""
    height, width = image.shape[:2]
    message = ImageMessage(header=header, height=height, width=width, encoding="bgr8", step=3 * width)
    data = array.array("B")
    data.frombytes(np.ascontiguousarray(image).data.cast("B"))
    message.data = data
    return message


def camera_info_message(info: Any, header: Header) -> CameraInfo:
    """From a bag's CameraInfo. ROS 1 names the matrices in upper case."""
    matrices = {
        name: list(map(float, getattr(info, name, getattr(info, name.upper(), ())))) for name in "dkrp"
    }
    region = {name: int(getattr(info.roi, name)) for name in ("x_offset", "y_offset", "height", "width")}
    return CameraInfo(
        header=header,
        distortion_model=info.distortion_model,
        roi=RegionOfInterest(do_rectify=bool(info.roi.do_rectify), **region),
        **{name: int(getattr(info, name)) for name in ("height", "width", "binning_x", "binning_y")},
        **matrices,
    )


def pinhole_info(camera: Camera) -> CameraInfo:
    """The CameraInfo of a camera without distortion, such as a rendered drive's."""
    k = [camera.fx, camera.skew, camera.cx, 0.0, camera.fy, camera.cy, 0.0, 0.0, 1.0]
    return CameraInfo(width=camera.width, height=camera.height, distortion_model="plumb_bob", k=k)


def mounting_transform(mounting: Mounting, vehicle_frame: str, camera_frame: str) -> TransformStamped:
    """The camera's optical frame, in a vehicle frame that lies on the ground."""
    x, y, z, w = Rotation.from_matrix(mounting.rotation).as_quat().tolist()
    translation = Vector3(x=float(mounting.x_m), y=float(mounting.y_m), z=float(mounting.height_m))
    return TransformStamped(
        header=Header(frame_id=vehicle_frame),
        child_frame_id=camera_frame,
        transform=Transform(translation=translation, rotation=Quaternion(x=x, y=y, z=z, w=w)),
    )


def transform_message(stamped: Any) -> TransformStamped:
    """From a bag's static TransformStamped."""
    t, q = stamped.transform.translation, stamped.transform.rotation
    return TransformStamped(
        header=Header(frame_id=stamped.header.frame_id),
        child_frame_id=stamped.child_frame_id,
        transform=Transform(
            translation=Vector3(x=t.x, y=t.y, z=t.z), rotation=Quaternion(x=q.x, y=q.y, z=q.z, w=q.w)
        ),
    )
