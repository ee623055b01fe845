import ast
import importlib
import re
from collections import Counter
from pathlib import Path

import tpdnet_core

ROOT = Path(__file__).parents[2]
RELEASED_HOMES = {
    "Camera": "road.camera",
    "Drive": "synthetic.drive",
    "LanePipeline": "inference.pipeline",
    "decode_message": "media.encodings",
    "evaluate": "evaluation.dataset",
    "open_labels": "data.labels",
    "render_random": "synthetic.dataset",
}


def test_every_public_name_loads_and_the_deep_imports_of_released_docs_keep_their_homes():
    public = {name: getattr(tpdnet_core, name) for name in tpdnet_core.__all__}
    for name, home in RELEASED_HOMES.items():
        assert public[name].__module__ == f"tpdnet_core.{home}"
    assert importlib.import_module("tpdnet_core.road.camera").Mounting is public["Mounting"]


def test_every_import_in_the_docs_works():
    pages = "".join(page.read_text() for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")))
    imports = re.findall(r"^from tpdnet_core\S* import [\w, ]+", pages, re.MULTILINE)
    assert imports
    exec("\n".join(imports), {})


def test_the_ros_package_has_the_same_version():
    assert f"<version>{tpdnet_core.__version__}</version>" in (ROOT / "package.xml").read_text()


def test_no_two_classes_share_a_name():
    sources = [file for package in ("tpdnet_core", "tpdnet_ros") for file in (ROOT / package).rglob("*.py")]
    nodes = (node for file in sources for node in ast.parse(file.read_text()).body)
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []
