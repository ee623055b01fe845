import os
import subprocess
import sys

import pytest

from tpdnet_core import TpdnetError
from tpdnet_ros.replay import sandbox

WAYS_OUT = [
    *("CYCLONEDDS_URI", "ZENOH_SESSION_CONFIG_URI", "ZENOH_CONFIG_OVERRIDE", "ROS2_EASY_MODE"),
    *(
        "FASTDDS_DEFAULT_PROFILES_FILE",
        "FASTDDS_ENVIRONMENT_FILE",
        "ROS_DISCOVERY_SERVER",
        "ROS_STATIC_PEERS",
    ),
]


def test_no_middlewares_variables_get_in_and_all_come_back(monkeypatch):
    for name in WAYS_OUT:
        monkeypatch.setenv(name, "the user's")
    before = dict(os.environ)
    with sandbox.private_network(large_images=True):
        assert "the user's" not in os.environ.values()
        assert os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"
    assert dict(os.environ) == before


def test_zenoh_gives_way_to_the_default_middleware():
    program = (
        f"import {sandbox.__name__} as s\nwith s.private_network(large_images=False): print(s._middleware())"
    )
    environment = os.environ | {"RMW_IMPLEMENTATION": "rmw_zenoh_cpp"}
    assert "rmw_fastrtps" in subprocess.check_output(
        [sys.executable, "-c", program], env=environment, text=True
    )


def test_zenoh_is_refused_where_it_is_loaded_already(monkeypatch):
    monkeypatch.setattr(sandbox, "_middleware", lambda: "rmw_zenoh_cpp")
    with (
        pytest.raises(TpdnetError, match="cannot be kept on this machine"),
        sandbox.private_network(large_images=False),
    ):
        pass
