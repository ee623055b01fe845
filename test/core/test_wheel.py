"""What `pip install` gives someone without the checkout."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tpdnet_core.cli.main import EXTRAS
from tpdnet_core.media.images import write_image
from tpdnet_core.synthetic.drive import Drive

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The unpacked wheel. It is built from a copy, since a build writes beside its source."""
    pytest.importorskip("setuptools", minversion="77")
    source, target = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("installed")
    for name in ("tpdnet_core", "tpdnet_ros"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "setup.py", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    with zipfile.ZipFile(*source.glob("dist/*.whl")) as wheel:
        wheel.extractall(target)
    return target


def files_of(root):
    found = (path for path in root.glob("tpdnet_core/**/*") if path.is_file() and path.suffix != ".pyc")
    return {path.relative_to(root) for path in found}


def test_the_wheel_holds_the_whole_core_and_no_node(installed):
    messages = {"tpdnet_core/messages" / file.relative_to(ROOT) for file in ROOT.glob("msg/*.msg")}
    assert files_of(installed) == files_of(ROOT) | messages
    assert not (installed / "tpdnet_ros").exists()


def test_the_command_knows_every_extra(installed):
    (metadata,) = installed.glob("*.dist-info/METADATA")
    declared = re.findall(r'Requires-Dist: (\w+).*extra == "(\w+)"', metadata.read_text())
    assert not re.search(r"^Requires-Dist: torch[^;\n]*$", metadata.read_text(), re.MULTILINE)
    assert set(declared) == {(package, extra) for extra, packages in EXTRAS.items() for package in packages}


def test_it_finds_lanes_without_extras_sockets_or_a_file_at_home_but_its_cache(installed, tmp_path, hiding):
    home, image = tmp_path / "home", tmp_path / "road.jpg"
    home.mkdir()
    write_image(image, Drive(seed=1, frames=1, width=640, height=360, lane_change=False)[0].image)
    program = f"""
import os, sys
{hiding(name for names in EXTRAS.values() for name in names)}
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and os._exit(9))
from tpdnet_core.cli import main
assert main.__file__.startswith(os.getcwd())
sys.exit(main.main(sys.argv[1:]))
"""
    command = [sys.executable, "-c", program, "predict", image, "--device", "cpu"]
    environment = {"HOME": str(home), "PYTHONPATH": os.environ.get("PYTHONPATH", "")}
    printed = subprocess.check_output(command, cwd=installed, env=environment)
    assert len(json.loads(printed)["lanes"]) >= 2
    assert {path.parent for path in home.rglob("*") if path.is_file()} == {home / ".cache" / "tpdnet"}
