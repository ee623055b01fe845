import codecs
import contextlib
import random
import re

import pytest

from tpdnet_core import TpdnetError
from tpdnet_core.config_files import MAX_CONFIG_BYTES, load_config

CLEAN = "train:\n  learning_rate: 3e-4\nmodel:\n  reasoner: false\n"


def test_later_layers_win_key_by_key():
    config = load_config(["resnet34", "TuSimple"], ["loss.xytl=1", "augment.zoom=[1, 2]"])
    assert (config.model.backbone, config.loss.classification, config.loss.xytl) == ("resnet34", 6, 1)
    assert config.augment.zoom == (1, 2)


@pytest.mark.parametrize(
    "content",
    [CLEAN.encode(), codecs.BOM_UTF8 + CLEAN.replace("\n", "\r\n\r\n").encode(), CLEAN.encode("utf-16")],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, content):
    (tmp_path / "c.yaml").write_bytes(content)
    config = load_config([str(tmp_path / "c.yaml")])
    assert (config.train.learning_rate, config.model.reasoner) == (3e-4, False)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("train: {epoch: 3}", "train.epoch: unknown key"),
        ("trian: {}", "trian: unknown key"),
        ("model: {input_width: 810}", "model.input_width: .*multiple of 32"),
        ("loss: {xytl: .nan}", "loss.xytl"),
        ("train: [", "not valid YAML"),
        ("train: {seed: 2020-13-45}", "not valid YAML: month"),
        ("train: {seed: 1}\ntrain: {epochs: 2}", "'train' stands twice"),
        ("train: " + "{a: " * 2000, "nested too deeply"),
        ("train: &a {seed: *a}", "aliases"),
        ("a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(40)), "aliases"),
        ("- 1", "expected keys with values"),
        ("\n", "no settings"),
        ("#" * (MAX_CONFIG_BYTES + 1), "limit"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, content, cause):
    (tmp_path / "c.yaml").write_text(content)
    with pytest.raises(TpdnetError, match=f"c.yaml: .*{cause}"):
        load_config([str(tmp_path / "c.yaml")])


def test_anchors_and_merges_work(tmp_path):
    (tmp_path / "c.yaml").write_text("train: {<<: {seed: 1, epochs: &n 7}, seed: *n}")
    config = load_config([str(tmp_path / "c.yaml")])
    assert (config.train.seed, config.train.epochs) == (7, 7)


def test_damaged_files_give_a_config_or_our_error(tmp_path):
    rng, loaded = random.Random(0), 0
    junk = [
        "",
        "&a ",
        "*a",
        "<<",
        "? ",
        "[",
        "{",
        "!!bool ",
        "!!timestamp ",
        "!!set ",
        "~",
        "\0",
        "0x_",
        "# ",
    ]
    for _ in range(200):
        tokens = re.findall(r"[\w-]+|\s+|.", CLEAN)
        tokens[rng.randrange(len(tokens))] = rng.choice(junk) + rng.choice(tokens)
        (tmp_path / "c.yaml").write_text("".join(tokens))
        with contextlib.suppress(TpdnetError):
            loaded += bool(load_config([str(tmp_path / "c.yaml")]))
    assert 0 < loaded < 200


def test_an_unknown_preset_lists_the_known_ones():
    with pytest.raises(TpdnetError, match=r"resnet50: .*resnet18"):
        load_config(["resnet50"])


@pytest.mark.parametrize("override", ["train.seed", "train.sed=1", "train=3", "train.seed=x"])
def test_a_bad_override_is_named(override):
    with pytest.raises(TpdnetError, match=override):
        load_config([], [override])
