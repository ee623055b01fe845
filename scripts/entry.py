#!/usr/bin/env python3
"""Every program of `ros2 run tpdnet_ros`. The build installs this file once under each name.

The first line takes Python from PATH, so that an active virtual environment provides torch and OpenVINO.
"""

import sys
from importlib import import_module
from pathlib import Path

ROS_PROGRAMS = {"lane_detector": "main", "replay": "replay.command", "print_lanes": "print_lanes"}

if __name__ == "__main__":
    name = Path(sys.argv[0]).name
    try:
        if name in ROS_PROGRAMS:
            sys.exit(import_module(f"tpdnet_ros.{ROS_PROGRAMS[name]}").main())
        sys.exit(import_module("tpdnet_core.cli.main").main([name.replace("_", "-"), *sys.argv[1:]]))
    except ModuleNotFoundError as error:
        sys.exit(
            f"{name}: error: {sys.executable} has no module '{error.name}'. Activate the virtual environment "
            "that holds this package's libraries: see docs/install.md"
        )
