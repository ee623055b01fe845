from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data beside the checkout. It is not part of the project."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real data (../shared/data) is absent")
    return folder
