import logging
from pathlib import Path

import pytest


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
