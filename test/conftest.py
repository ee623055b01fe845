import logging
from pathlib import Path

import pytest


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Keeps compiled graphs out of the user's cache folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def hiding():
    """Makes the first lines of a program to which these packages seem not to be installed."""
    return lambda packages: (
        "import sys, importlib.machinery as m; find = m.PathFinder.find_spec\n"
        f"m.PathFinder.find_spec = lambda name, *a: None if name in {list(packages)} else find(name, *a)\n"
    )


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data beside the checkout. It is not part of the project."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real data (../shared/data) is absent")
    return folder


@pytest.fixture
def caplog(caplog):
    """Importing ROS 2's launch stops every later logger from passing its records on to pytest."""
    logging.setLoggerClass(logging.Logger)
    for name in list(logging.root.manager.loggerDict):
        if name.startswith("tpdnet_"):
            logging.getLogger(name).propagate = True
    return caplog
