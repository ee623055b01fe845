import os
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest
import torch
from safetensors.numpy import save_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from tpdnet_core import LaneDetector, TpdnetError
from tpdnet_core.cli.main import main
from tpdnet_core.model.weights import Weights, read_tensors
from tpdnet_core.training.batches import TrainingBatches
from tpdnet_core.training.sources import Sources

ONE_THREAD = os.environ | {"OMP_NUM_THREADS": "1"}


def command(arguments):
    return [sys.executable, "-m", "tpdnet_core", *arguments]


def step_of(out):
    return read_tensors(out / "checkpoint.safetensors", "checkpoint")[1]["progress"]["step"]


def test_a_run_leaves_weights_that_load_and_curves_and_pictures(finished_run):
    assert LaneDetector.load(finished_run / "best.safetensors", "torch").config.model.input_width == 128
    trained, shipped = Weights.read(finished_run / "last.safetensors").tensors, Weights.read().tensors
    assert 0 < np.abs(trained["head.to_class.weight"] - shipped["head.to_class.weight"]).max() < 0.01
    np.testing.assert_array_equal(trained["backbone.conv_stem.weight"], shipped["backbone.conv_stem.weight"])
    events = EventAccumulator(str(finished_run)).Reload()
    assert [event.step for event in events.Scalars("loss/topology")] == [1, 2]
    assert events.Tags()["images"]


def test_an_earlier_run_is_never_overwritten(arguments, finished_run, capsys):
    before = {path: path.read_bytes() for path in finished_run.iterdir()}
    assert main(arguments(finished_run, 2)) == 1
    assert "already exists" in capsys.readouterr().err
    assert {path: path.read_bytes() for path in finished_run.iterdir()} == before


def test_resuming_nothing_is_an_error(arguments, tmp_path, capsys):
    assert main([*arguments(tmp_path / "typo", 2), "--resume"]) == 1
    assert "typo/checkpoint.safetensors: no such checkpoint file" in capsys.readouterr().err
    assert not (tmp_path / "typo").exists()


def test_resuming_with_other_settings_or_frames_is_an_error(arguments, finished_run, roads, tmp_path, capsys):
    fewer = shutil.copytree(roads, tmp_path / "fewer")
    for path in fewer.rglob(f"{min(fewer.rglob('*.jpg')).stem}.*"):
        path.unlink()
    assert main([*arguments(finished_run, 2, "train.seed=5", data=fewer), "--resume"]) == 1
    assert "train.seed was 0 and is now 5; the frames or their mix differ" in capsys.readouterr().err


def test_a_killed_run_resumes_to_the_weights_of_an_unbroken_one(arguments, tmp_path):
    settings = ("train.checkpoint_steps=4", "model.dropout=0.1", "train.rehearsal=0.1")
    whole, broken = (arguments(tmp_path / name, 19, *settings) for name in ("whole", "broken"))
    with subprocess.Popen(command(whole), env=ONE_THREAD) as unbroken:
        with subprocess.Popen(command(broken), env=ONE_THREAD) as run:
            while run.poll() is None and not (
                (tmp_path / "broken/last.safetensors").exists() and step_of(tmp_path / "broken")
            ):
                time.sleep(0.02)
            run.kill()
        assert 0 < step_of(tmp_path / "broken") < 19
        subprocess.run(command([*broken, "--resume", "--workers", "1"]), env=ONE_THREAD, check=True)
    assert unbroken.returncode == 0
    one, other = (
        read_tensors(tmp_path / name / "checkpoint.safetensors", "checkpoint") for name in ("whole", "broken")
    )
    np.testing.assert_equal(one, other)


def test_two_processes_give_the_gradients_of_one(arguments, tmp_path):
    """After one step, Adam's first moment is a tenth of the gradient. Batch statistics are held fixed."""
    script = tmp_path / "fixed_statistics.py"
    script.write_text(
        "import sys, torch\n"
        "from tpdnet_core.cli.main import main\n"
        "torch.nn.BatchNorm2d.train = lambda self, mode=True: torch.nn.Module.train(self, False)\n"
        "sys.exit(main())\n"
    )
    torchrun = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d"]
    loopback = ["--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    moments = []
    for name, launcher in (("1", []), ("2", [*torchrun, *loopback])):
        line = [sys.executable, *launcher, script, *arguments(tmp_path / name, 1)]
        environment = ONE_THREAD | {"GLOO_SOCKET_IFNAME": "lo"}
        assert f"{name} x cpu" in subprocess.check_output(line, env=environment, text=True)
        tensors, _ = read_tensors(tmp_path / name / "checkpoint.safetensors", "checkpoint")
        moments.append(
            np.concatenate([t.ravel() for key, t in sorted(tensors.items()) if key.endswith("exp_avg")])
        )
    assert np.linalg.norm(moments[0] - moments[1]) < 1e-3 * np.linalg.norm(moments[0])


def test_a_loss_that_is_not_finite_names_its_term_and_sample(arguments, tmp_path, monkeypatch, capsys):
    original, poisoned = TrainingBatches.__getitem__, []

    def batch_with_a_bad_mask(self, step):
        batch = original(self, step)
        if step == 2:
            batch.truth.mask[1] = torch.nan
            poisoned.append(batch.names[1])
        return batch

    monkeypatch.setattr(TrainingBatches, "__getitem__", batch_with_a_bad_mask)
    assert main(arguments(tmp_path, 5, "train.checkpoint_steps=1")) == 1
    assert f"step 3: the segmentation loss is not finite on {poisoned[0]}" in capsys.readouterr().err
    assert step_of(tmp_path) == 2
    assert Weights.read(tmp_path / "last.safetensors").tensors


def test_mixed_precision_gives_nearly_the_gradients_of_float32(arguments, tmp_path):
    moments = []
    for precision in ("float32", "bfloat16"):
        settings = f"train.precision={precision}", "train.drop_near_duplicates=true"
        assert main(arguments(tmp_path / precision, 1, *settings)) == 0
        tensors, _ = read_tensors(tmp_path / precision / "checkpoint.safetensors", "checkpoint")
        moments.append(np.concatenate([t.ravel() for key, t in sorted(tensors.items()) if "exp_avg" in key]))
    assert 0.5 < np.corrcoef(moments)[0, 1] < 1 - 1e-6


def test_validation_frames_are_never_trained_on(roads, tmp_path):
    split = Sources.open([roads])
    assert len(split.validation[0]) > 0
    assert not set(split.train[0].names) & set(split.validation[0].names)
    elsewhere = Sources.open([roads], validate_on=[shutil.copytree(roads, tmp_path / "outer" / "inner")])
    assert elsewhere.frames == 24
    with pytest.raises(TpdnetError, match="both trained on and validated on"):
        Sources.open([tmp_path / "outer"], validate_on=[tmp_path / "outer" / "inner"])


def test_the_test_split_is_on_neither_side(real_data):
    sources = Sources.open([real_data / "tusimple"])
    used = {*sources.train[0].names, *sources.validation[0].names}
    held_back = (real_data / "tusimple" / "test_label.json").read_text()
    assert len(used) == 217
    assert not any(name in held_back for name in used)


def test_an_ablation_prints_mean_and_spread(roads, tmp_path, capsys):
    backbone = {
        n.removeprefix("backbone."): t for n, t in Weights.read().tensors.items() if n.startswith("backbone.")
    }
    save_file(backbone, tmp_path / "imagenet.safetensors")
    line = [
        "ablate",
        "--data",
        roads,
        "--out",
        tmp_path / "out",
        "--imagenet",
        tmp_path / "imagenet.safetensors",
    ]
    line += ["--steps", 1, "--study", "parts", "--seeds", 0, 1, "--device", "cpu"]
    line += ["--set", "model.input_width=64", "model.input_height=64", "train.batch_size=2"]
    assert main(list(map(str, line))) == 0
    rows = [row.split(" | ") for row in capsys.readouterr().out.splitlines() if "±" in row]
    assert [row[0] for row in rows] == [
        "| baseline",
        "| tpr",
        "| tpr+tdh",
        "| tpr+tdh+tcl",
        "| literal-order",
    ]
    first, second = (Weights.read(tmp_path / f"out/baseline/seed{seed}/last.safetensors") for seed in (0, 1))
    assert not first.config.model.reasoner
    assert not np.array_equal(first.tensors["head.to_class.weight"], second.tensors["head.to_class.weight"])
