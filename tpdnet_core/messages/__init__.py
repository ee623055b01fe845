"""A frame's result as ROS messages, without ROS."""
