"""The ROS 2 node and its tools. The build replaces this file with rosidl's."""

from pkgutil import extend_path

# Imported from the checkout, this folder would hide the generated tpdnet_ros.msg.
__path__ = extend_path(__path__, __name__)
