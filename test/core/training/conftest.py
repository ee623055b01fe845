import pytest

from tpdnet_core.cli.main import main
from tpdnet_core.synthetic.output import write_dataset

TINY = ["model.input_width=128", "model.input_height=64", "train.batch_size=4", "train.precision=float32"]
TINY += ["train.rehearsal=0"]


@pytest.fixture(scope="session")
def roads(tmp_path_factory):
    folder = tmp_path_factory.mktemp("roads")
    write_dataset(folder, 24, 0, 320, 180, ())
    return folder


@pytest.fixture(scope="session")
def arguments(roads):
    """The command line of a tiny fine-tuning run."""

    def build(out, steps, *settings, data=roads, device="cpu"):
        options = ["--data", data, "--out", out, "--steps", steps, "--weights", "shipped", "--device", device]
        return ["train", *map(str, options), "--set", *TINY, *settings]

    return build


@pytest.fixture(scope="session")
def finished_run(arguments, tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    assert main(arguments(out, 2)) == 0
    return out
