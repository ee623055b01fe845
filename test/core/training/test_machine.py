import gc
import weakref
from types import SimpleNamespace

import pytest
import torch

from tpdnet_core import TpdnetError
from tpdnet_core.cli.main import main
from tpdnet_core.model.weights import read_tensors
from tpdnet_core.training import machine
from tpdnet_core.training.monitor import Monitor


@pytest.mark.skipif(torch.cuda.is_available(), reason="this GPU works")
def test_a_gpu_that_cannot_run_gives_way_unless_it_was_named_or_others_wait(monkeypatch, caplog):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(machine, "Accelerator", lambda cpu, **_: "cpu" if cpu else "cuda")
    assert machine.start_processes("auto") == "cpu"
    assert "training on the CPU, because the GPU cannot run torch" in caplog.text
    with pytest.raises(TpdnetError, match="device cuda: the GPU cannot run torch"):
        machine.start_processes("cuda")
    monkeypatch.setenv("WORLD_SIZE", "2")
    with pytest.raises(TpdnetError, match="device cuda"):
        machine.start_processes("auto")


def test_the_probe_passes_right_numbers_and_no_others(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert machine.gpu_fault(torch.device("cpu")) == ""
    gains, convolve = iter([1.05, 1]), machine.F.conv2d
    monkeypatch.setattr(machine.F, "conv2d", lambda *tensors: next(gains) * convolve(*tensors))
    assert "wrong numbers" in machine.gpu_fault(torch.device("cpu"))


@pytest.mark.parametrize(
    ("processes", "free_mb", "workers"), [(1, 9999, 16), (4, 9999, 8), (1, 64, 2), (4, 64, 0)]
)
def test_workers_follow_this_runs_processes_and_fit_in_shared_memory(
    monkeypatch, processes, free_mb, workers
):
    monkeypatch.setenv("LOCAL_WORLD_SIZE", str(processes))
    monkeypatch.setattr(machine.cv2, "getNumberOfCPUs", lambda: 32)
    monkeypatch.setattr(machine.shutil, "disk_usage", lambda _: SimpleNamespace(free=free_mb << 20))
    assert machine.loader_workers(10 << 20) == workers


def test_a_validation_that_fails_costs_no_step_and_is_made_up_for(arguments, tmp_path, monkeypatch):
    def out_of_memory(monitor, step, *rest, validate=Monitor.validate):
        if step:
            raise MemoryError
        return validate(monitor, step, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(Monitor, "validate", out_of_memory)
        assert main(arguments(tmp_path, 2)) == 1
    assert read_tensors(tmp_path / "checkpoint.safetensors", "checkpoint")[1]["progress"]["step"] == 2
    assert main([*arguments(tmp_path, 2), "--resume"]) == 0
    assert read_tensors(tmp_path / "checkpoint.safetensors", "checkpoint")[1]["progress"]["validated"] == 2


def test_the_accelerator_does_not_keep_a_finished_runs_model(arguments, tmp_path, monkeypatch):
    prepare, accelerators, models = machine.Accelerator.prepare, [], weakref.WeakSet()

    def noting(accelerator, model):
        accelerators.append(accelerator)
        models.add(model)
        return prepare(accelerator, model)

    monkeypatch.setattr(machine.Accelerator, "prepare", noting)
    assert main(arguments(tmp_path, 1)) == 0
    gc.collect()
    assert accelerators and not models
