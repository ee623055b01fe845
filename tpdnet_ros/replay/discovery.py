"""Finding the topics on which a running lane detector listens."""

from rclpy.node import Node

NAME = "lane_detector"
_KINDS = {
    "sensor_msgs/msg/Image": "image",
    "sensor_msgs/msg/CompressedImage": "image",
    "sensor_msgs/msg/CameraInfo": "camera_info",
}


def inputs_of_detector(node: Node) -> dict[str, str]:
    """What the active detector in `node`'s namespace has remapped "image" and "camera_info" to."""
    try:
        topics = node.get_subscriber_names_and_types_by_node(NAME, node.get_namespace())
    except RuntimeError:  # There is no such node.
        return {}
    return {_KINDS[kind]: topic for topic, kinds in topics for kind in kinds if kind in _KINDS}


def explain_absence(node: Node, image_topic: str) -> str:
    """Why nobody takes the images, and what to do."""
    namespaces = sorted(space for name, space in node.get_node_names_and_namespaces() if name == NAME)
    if not namespaces:
        cause = f"no {NAME} node is running"
    elif node.get_namespace() not in namespaces:
        cause = f"{NAME} runs in {', '.join(namespaces)}; add --ros-args -r __ns:={namespaces[0]}"
    elif taken := inputs_of_detector(node).get("image"):
        cause = f"{NAME} takes {taken}"
    else:
        cause = f"{NAME} is not active"
    return f"nobody listens on {image_topic}: {cause}"
