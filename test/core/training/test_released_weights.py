"""Files that the first release wrote. Never write them again: users have such files.

Their tensors repeat short patterns, so that they compress well.
"""

import lzma
from pathlib import Path

import numpy as np
import pytest
import torch

from tpdnet_core.cli.main import main
from tpdnet_core.inference.runtimes.loading import load_runtime
from tpdnet_core.model.tpdnet import TPDNet
from tpdnet_core.model.weights import Weights, read_tensors
from tpdnet_core.training.run_folder import RunFolder, stored_config
from tpdnet_core.training.state import TrainingState

KEPT = Path(__file__).parent / "format_1"


def unpacked(name, folder):
    path = folder / f"{name}.safetensors"
    path.write_bytes(lzma.decompress((KEPT / f"{path.name}.xz").read_bytes()))
    return path


@pytest.mark.parametrize(("device", "tolerance"), [("torch", 2e-5), ("cpu", 0.01)])
def test_weights_give_what_they_gave(device, tolerance, tmp_path):
    runtime = load_runtime(Weights.read(unpacked("weights", tmp_path)), device, threads=1)
    image = (np.arange(64 * 96 * 3) % 251).astype(np.uint8).reshape(64, 96, 3)
    expected = np.load(KEPT / "proposals.npy")
    np.testing.assert_allclose(runtime([image])[0, ::8, ::5], expected, rtol=tolerance, atol=tolerance)


def test_a_checkpoint_is_taken_up_whole(tmp_path):
    path = unpacked("checkpoint", tmp_path)
    (tensors, header), config = read_tensors(path, "checkpoint"), stored_config(path)
    state = TrainingState(TPDNet(config.model), config, torch.device("cpu"))
    folder = RunFolder(tmp_path, header["data"])
    folder.resume(state)
    path.unlink()
    folder.save(state)
    np.testing.assert_equal(read_tensors(path, "checkpoint")[0], tensors)


def test_its_run_resumes_whatever_the_defaults_are_now(roads, tmp_path):
    path = unpacked("checkpoint", tmp_path)
    assert main(["train", "--data", str(roads), "--out", str(tmp_path), "--resume", "--device", "cpu"]) == 0
    assert read_tensors(path, "checkpoint")[1]["progress"]["step"] == 2
    assert Weights.read(tmp_path / "best.safetensors").config.model.input_width == 96


def test_its_run_resumes_on_frames_that_are_now_read_differently(roads, tmp_path, caplog):
    path = unpacked("checkpoint", tmp_path)
    line = ["train", "--data", str(roads), "--out", str(tmp_path), "--resume", "--device", "cpu"]
    assert main([*line, "--partial", "True"]) == 0
    assert "not the frames with which 0.2.0 began" in caplog.text
    assert read_tensors(path, "checkpoint")[1]["progress"]["step"] == 2
