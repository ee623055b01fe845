"""The training loop, for one process or, under torchrun, for several."""

import math
import os
from contextlib import closing, nullcontext
from datetime import timedelta
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
import torch
from accelerate import Accelerator, InitProcessGroupKwargs
from torch.utils.data import DataLoader
from tqdm import tqdm

from tpdnet_core.config import Config, TrainConfig
from tpdnet_core.data.dataset import TrainingBatches
from tpdnet_core.errors import TpdnetError
from tpdnet_core.files import refuse_existing
from tpdnet_core.inference.detector import LaneDetector
from tpdnet_core.inference.weights import Weights
from tpdnet_core.model.tpdnet import TPDNet
from tpdnet_core.training.monitor import Monitor
from tpdnet_core.training.run_folder import RunFolder
from tpdnet_core.training.sources import Sources
from tpdnet_core.training.start import starting_model
from tpdnet_core.training.state import TrainingState, learning_rate
from tpdnet_core.training.step import NonFiniteLoss, Outcome, Step

Device = Literal["auto", "cpu", "cuda"]
_VALIDATION_TIMEOUT = timedelta(hours=3)
"""How long the other processes wait while the first one validates."""


def start_processes(device: Device) -> Accelerator:
    """Join the process group that torchrun describes, if there is one."""
    if device == "cuda" and not torch.cuda.is_available():
        raise TpdnetError("device cuda: torch sees no CUDA device")
    on_cpu = device == "cpu" or not torch.cuda.is_available()
    group = InitProcessGroupKwargs(backend=None, timeout=_VALIDATION_TIMEOUT)
    torch.backends.cudnn.benchmark = True
    return Accelerator(cpu=on_cpu, kwargs_handlers=[group])


def detector_device(accelerator: Accelerator) -> str:
    """Where this process scores weights, as `LaneDetector.load` names it."""
    return str(accelerator.device) if accelerator.device.type == "cuda" else "torch"


def train(
    config: Config,
    sources: Sources,
    out: Path,
    accelerator: Accelerator,
    *,
    start: Weights | Path | None = None,
    resume: bool = False,
    workers: int | None = None,
) -> RunFolder:
    """Train to the end of the configured run. `start` is as `starting_model` takes it."""
    if not resume:
        refuse_existing(out)
    folder = RunFolder(out, sources.fingerprint())
    batches = TrainingBatches(
        sources.train, sources.mix, config, accelerator.process_index, accelerator.num_processes
    )
    torch.manual_seed(config.train.seed)
    model = TPDNet(config.model) if resume else starting_model(config.model, start)
    if accelerator.num_processes > 1 and accelerator.device.type == "cuda":
        torch.nn.SyncBatchNorm.convert_sync_batchnorm(model)
    state = TrainingState(model, config, accelerator.device)
    if resume:
        folder.resume(state)
    accelerator.wait_for_everyone()
    if accelerator.is_main_process and not resume:
        folder.begin(state)
    _run(state, batches, sources, folder, accelerator, workers)
    accelerator.wait_for_everyone()
    return folder


def _run(
    state: TrainingState,
    batches: TrainingBatches,
    sources: Sources,
    folder: RunFolder,
    accelerator: Accelerator,
    workers: int | None,
) -> None:
    config, progress = state.config.train, state.progress
    steps = config.steps or math.ceil(config.epochs * sources.frames / config.batch_size)
    validation_steps = _validation_steps(config, steps)
    loader = _loader(batches, range(progress.step, steps), accelerator.device, workers)
    step = Step(state, accelerator)
    unread: list[Outcome] = []
    leads = accelerator.is_main_process
    precision = "bfloat16" if step.bfloat16 else "float32"
    accelerator.print(
        f"Training on {sources.frames} frames, validating on {sum(map(len, sources.validation))}; "
        f"{accelerator.num_processes} x {accelerator.device.type}, {precision}"
    )
    with (
        closing(Monitor(folder.path, sources.validation, progress.step))
        if leads
        else nullcontext() as monitor,
        tqdm(
            loader, initial=progress.step, total=steps, unit="step", disable=not leads, mininterval=1
        ) as bar,
    ):
        for batch in bar:
            if isinstance(batch, TpdnetError):
                raise batch
            seeds = np.random.SeedSequence([config.seed, progress.step, accelerator.process_index])
            torch.manual_seed(int(seeds.generate_state(1)[0]))
            unread.append(step(batch, learning_rate(config, progress.step, steps)))
            saving = progress.step in validation_steps or progress.step % config.checkpoint_steps == 0
            while len(unread) > (0 if saving else 1):  # a step behind, so that a GPU always has work
                outcome = unread.pop(0)
                terms = _losses(outcome, folder)
                if monitor:
                    monitor.losses(outcome.step, terms, outcome.rate)
                    bar.set_postfix(loss=f"{sum(terms.values()):.3f}", refresh=False)
            if monitor and progress.step in validation_steps:
                f1 = _validate(state, monitor, folder, detector_device(accelerator))
                bar.write(f"step {progress.step}: validation F1 {100 * f1:.2f}")
            if monitor and saving:
                folder.save(state)


def _loader(batches: TrainingBatches, steps: range, device: torch.device, workers: int | None) -> DataLoader:
    on_gpu = device.type == "cuda"
    if workers is None:
        workers = min(16, len(os.sched_getaffinity(0)) // torch.cuda.device_count()) if on_gpu else 0
    return DataLoader(
        batches,
        batch_size=None,
        sampler=steps,
        num_workers=workers,
        pin_memory=on_gpu,
        worker_init_fn=_use_one_thread,
    )


def _use_one_thread(worker: int) -> None:
    cv2.setNumThreads(1)


def _losses(outcome: Outcome, folder: RunFolder) -> dict[str, float]:
    try:
        return outcome.means()
    except NonFiniteLoss as error:
        kept = folder.last if folder.last.exists() else folder.checkpoint
        raise NonFiniteLoss(f"{error}; the last good weights are in {kept}") from None


def _validation_steps(config: TrainConfig, steps: int) -> set[int]:
    """Evenly spread up to the last step, and fewer in a run too short to change between them."""
    count = min(config.validations, math.ceil(steps / 50))
    return {round(steps * (n + 1) / count) for n in range(count)}


def _validate(state: TrainingState, monitor: Monitor, folder: RunFolder, device: str) -> float:
    weights, progress = state.weights(), state.progress
    f1 = monitor.validate(progress.step, LaneDetector.load(weights, device))
    if progress.best_f1 is None or f1 >= progress.best_f1:
        progress.best_f1 = f1
        weights.write(folder.best)
    return f1
