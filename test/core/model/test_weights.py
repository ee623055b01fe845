import json
from dataclasses import replace

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from tpdnet_core import LaneDetector, TpdnetError
from tpdnet_core.cli.main import main
from tpdnet_core.config_files import plain
from tpdnet_core.media.images import write_image
from tpdnet_core.model.weights import SHIPPED, Weights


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
    "format version 3": lambda path: rewritten(path, lambda header: header.update(format_version=3)),
    "decode.nms: unknown key": lambda path: rewritten(
        path, lambda header: header["config"]["decode"].update(nms=1)
    ),
    "no longer match": lambda path: rewritten(path, change_tensors=lambda tensors: tensors.pop("priors")),
    "damaged": lambda path: save_file({}, path, {"tpdnet": "[" * 100_000}),
    "cannot read its graph": lambda path: replace(Weights.read(), graph={"xml": np.zeros(9, np.uint8)}).write(
        path
    ),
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


ODD_VALUES = [None, True, -1, 0, 5, 96, 2**70, 0.5, float("nan"), "", "resnet101", [], [[1]], {}, {"a": {}}]


def mutate(tree, rng):
    """Drop or replace one entry, at any depth."""
    key = rng.choice(sorted(tree))
    if isinstance(tree[key], dict) and tree[key] and rng.random() < 0.9:
        mutate(tree[key], rng)
    elif rng.random() < 0.2:
        del tree[key]
    else:
        tree[key] = ODD_VALUES[rng.integers(len(ODD_VALUES))]


def test_odd_headers_and_tensors_end_in_a_result_or_a_clear_error(tmp_path):
    rng, path, shipped = np.random.default_rng(0), tmp_path / "w.safetensors", Weights.read()
    outcomes = []
    for _ in range(40):
        header = {"kind": "weights", "format_version": 1, "config": plain(shipped.config)}
        tensors, name = dict(shipped.tensors), rng.choice(sorted(shipped.tensors))
        if rng.random() < 0.7:
            mutate(header["config"] if rng.random() < 0.8 else header, rng)
        else:
            kind = rng.choice([np.bool_, np.int8, np.float16, np.float64, np.complex64])
            tensors[name] = np.asarray(tensors[name].clip(-9, 9), kind)
        save_file(tensors, path, {"tpdnet": json.dumps(header)})
        try:
            outcomes.append(LaneDetector.load(path, "torch").runtime)
        except TpdnetError as error:
            assert str(path) in str(error)
            outcomes.append(None)
    assert 5 < outcomes.count(None) < 35
