"""Installs tpdnet_core alone, for machines without ROS. colcon builds from CMakeLists.txt."""

from setuptools import setup

setup()
