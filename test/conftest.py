import logging
from fractions import Fraction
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


@pytest.fixture(scope="session")
def encode():
    """A function from BGR images to H.264 or H.265 packets: (index of the image, data), as stored."""
    import av

    def packets(images, encoder="libx264", key_interval=10, parameters="bframes=0"):
        context = av.CodecContext.create(encoder, "w")
        context.height, context.width = images[0].shape[:2]
        context.pix_fmt, context.time_base, context.thread_count = "yuv420p", Fraction(1, 30), 1
        quiet = ":log-level=none:pools=none" * (encoder == "libx265")
        keys = f"keyint={key_interval}:min-keyint={key_interval}:scenecut=0"
        context.options = {"preset": "superfast", f"{encoder[3:]}-params": f"{keys}:{parameters}{quiet}"}
        made = []
        for index, image in enumerate(images):
            picture = av.VideoFrame.from_ndarray(image, "bgr24")
            picture.pts = index
            made += context.encode(picture)
        return [(packet.pts, bytes(packet)) for packet in made + context.encode()]

    return packets
