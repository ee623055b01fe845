"""Collected in place of the others where the built package is not sourced."""

import os
import platform
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.skipif(
    (platform.system(), platform.machine()) != ("Linux", "x86_64"),
    reason="no ROS 2 is sourced, and its wheels exist only for Linux x86_64",
)
def test_the_node_in_a_shell_that_sources_the_build():
    assert "TPDNET_SOURCED" not in os.environ, "the ROS package is not built: run `make build` or `make test`"
    command = ["bash", "-c", "source scripts/env.sh && pytest test/ros"]
    assert subprocess.run(command, cwd=ROOT, env=os.environ | {"TPDNET_SOURCED": "1"}).returncode == 0
