import json
from dataclasses import replace

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from tpdnet_core import LaneDetector, TpdnetError
from tpdnet_core.cli.main import main
from tpdnet_core.inference.weights import SHIPPED, Weights
from tpdnet_core.media.images import write_image


def rewritten(path, change_header=lambda header: None, change_tensors=lambda tensors: None):
    with safe_open(SHIPPED, "np") as file:
        header = json.loads(file.metadata()["tpdnet"])
    tensors = load_file(SHIPPED)
    change_header(header)
    change_tensors(tensors)
    save_file(tensors, path, {"tpdnet": json.dumps(header)})


def without_graph(path, change):
    weights = Weights.read()
    replace(weights, tensors=change(weights.tensors), graph={}).write(path)


FAULTS = {
    "no such weights file": lambda path: None,
    "truncated": lambda path: path.write_bytes(SHIPPED.read_bytes()[:-1000]),
    "not a safetensors file": lambda path: path.write_bytes(b"PK\x03\x04 a pickle of torch's"),
    "not a TPDNet weights file": lambda path: save_file({"conv1.weight": np.zeros(3)}, path),
    "format version 2": lambda path: rewritten(path, lambda header: header.update(format_version=2)),
    "decode.nms: unknown key": lambda path: rewritten(
        path, lambda header: header["config"]["decode"].update(nms=1)
    ),
    "no longer match": lambda path: rewritten(path, change_tensors=lambda tensors: tensors.pop("priors")),
    "not finite": lambda path: without_graph(path, lambda t: t | {"priors": t["priors"] * np.nan}),
    "of another shape (such as priors)": lambda path: without_graph(
        path, lambda t: t | {"priors": t["priors"][1:]}
    ),
    "unexpected (such as module.": lambda path: without_graph(
        path, lambda t: {f"module.{n}": t[n] for n in t}
    ),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_bad_weights_give_one_line_with_the_file_and_the_cause(cause, tmp_path, capsys):
    path = tmp_path / "bad.safetensors"
    FAULTS[cause](path)
    write_image(tmp_path / "a.png", np.zeros((64, 64, 3), np.uint8))
    assert (
        main(["predict", str(tmp_path / "a.png"), "--weights", str(path), "--json", str(tmp_path / "a.json")])
        == 1
    )
    (line,) = capsys.readouterr().err.splitlines()
    assert str(path) in line
    assert cause in line


def test_a_flipped_byte_anywhere_is_noticed_or_harmless(tmp_path):
    content, rng = SHIPPED.read_bytes(), np.random.default_rng(0)
    header_size, original = int.from_bytes(content[:8], "little"), Weights.read()
    refused = 0
    for place in [*rng.integers(0, header_size, 25), *rng.integers(header_size, len(content), 5)]:
        damaged = bytearray(content)
        damaged[place] ^= 1 << rng.integers(8)
        (tmp_path / "w.safetensors").write_bytes(damaged)
        try:
            np.testing.assert_equal(Weights.read(tmp_path / "w.safetensors").tensors, original.tensors)
        except TpdnetError:
            refused += 1
    assert refused > 20


@pytest.mark.parametrize("device", ["gpu", "cuda:99"])
def test_a_device_that_is_not_there_is_an_error(device):
    with pytest.raises(TpdnetError, match=device):
        LaneDetector.load(device=device)
