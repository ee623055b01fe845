"""The training loop, for one process or, under torchrun, for several."""

import math
from contextlib import closing, nullcontext
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Literal

import cv2
import torch
from accelerate import Accelerator, InitProcessGroupKwargs
from torch.utils.data import DataLoader
from tqdm import tqdm

from tpdnet_core.config import Config, TrainConfig
from tpdnet_core.errors import TpdnetError
from tpdnet_core.files import refuse_existing
from tpdnet_core.inference.detector import LaneDetector
from tpdnet_core.model.tpdnet import TPDNet
from tpdnet_core.model.weights import Weights
from tpdnet_core.parallel import MAX_WORKERS
from tpdnet_core.training.batches import TrainingBatches
from tpdnet_core.training.monitor import Monitor
from tpdnet_core.training.run_folder import RunFolder
from tpdnet_core.training.sources import Sources
from tpdnet_core.training.start import starting_model
from tpdnet_core.training.state import TrainingState, learning_rate
from tpdnet_core.training.step import NonFiniteLoss, Step, StepResult

_VALIDATION_TIMEOUT = timedelta(hours=3)
"""How long the other processes wait while the first one validates."""


def start_processes(device: Literal["auto", "cpu", "cuda"]) -> Accelerator:
    """Join the process group that torchrun describes, if there is one."""
    if device == "cuda" and not torch.cuda.is_available():
        raise TpdnetError("device cuda: torch sees no CUDA device")
    on_cpu = device == "cpu" or not torch.cuda.is_available()
    group = InitProcessGroupKwargs(backend=None, timeout=_VALIDATION_TIMEOUT)
    torch.backends.cudnn.benchmark = True
    return Accelerator(cpu=on_cpu, kwargs_handlers=[group])


@dataclass(frozen=True)
class Trainer:
    """What stays the same from one run to the next."""

    sources: Sources
    accelerator: Accelerator
    start: Weights | Path | None
    """As `starting_model` takes it."""
    workers: int | None
    """Loader processes. None: none on a CPU, and a share of the cores for each GPU."""

    def train(self, config: Config, out: Path, resume: bool) -> RunFolder:
        """Train to the end of the configured run."""
        sources, accelerator = self.sources, self.accelerator
        if not resume:
            refuse_existing(out)
        folder = RunFolder(out, sources.fingerprint())
        batches = TrainingBatches(
            sources.train, sources.mix, config, accelerator.process_index, accelerator.num_processes
        )
        torch.manual_seed(config.train.seed)
        model = TPDNet(config.model) if resume else starting_model(config.model, self.start)
        if accelerator.num_processes > 1 and self._on_gpu:
            torch.nn.SyncBatchNorm.convert_sync_batchnorm(model)
        state = TrainingState(model, config, accelerator.device)
        if resume:
            folder.resume(state)
        accelerator.wait_for_everyone()
        leads = accelerator.is_main_process
        if leads and not resume:
            folder.begin(state)
        with (
            closing(Monitor(out, sources.validation, state.progress.step))
            if leads
            else nullcontext() as monitor
        ):
            self._run(state, batches, folder, monitor)
        accelerator.wait_for_everyone()
        return folder

    def detector(self, weights: Weights | Path) -> LaneDetector:
        """On this process's device."""
        return LaneDetector.load(weights, str(self.accelerator.device) if self._on_gpu else "torch")

    @property
    def _on_gpu(self) -> bool:
        return bool(self.accelerator.device.type == "cuda")

    def _run(
        self, state: TrainingState, batches: TrainingBatches, folder: RunFolder, monitor: Monitor | None
    ) -> None:
        config, progress, accelerator = state.config.train, state.progress, self.accelerator
        steps = config.steps or math.ceil(config.epochs * self.sources.frames / config.batch_size)
        validation_steps = _validation_steps(config, steps)
        step = Step(state, accelerator)
        held_out, precision = (
            sum(map(len, self.sources.validation)),
            "bfloat16" if step.bfloat16 else "float32",
        )
        accelerator.print(
            f"Training on {self.sources.frames} frames, validating on {held_out}; "
            f"{accelerator.num_processes} x {accelerator.device.type}, {precision}"
        )
        loader = self._loader(batches, range(progress.step, steps))
        unread: list[StepResult] = []
        with tqdm(
            loader,
            initial=progress.step,
            total=steps,
            unit="step",
            disable=None if monitor else True,
            mininterval=1,
        ) as bar:
            for batch in bar:
                if isinstance(batch, TpdnetError):
                    raise batch
                unread.append(step(batch, learning_rate(config, progress.step, steps)))
                saving = progress.step in validation_steps or progress.step % config.checkpoint_steps == 0
                while len(unread) > (0 if saving else 1):  # a step behind, so that a GPU always has work
                    loss = _read(unread.pop(0), monitor, folder)
                    bar.set_postfix(loss=f"{loss:.3f}", refresh=False)
                if monitor and progress.step in validation_steps:
                    f1 = self._validate(state, monitor, folder)
                    bar.write(f"step {progress.step}: validation F1 {100 * f1:.2f}")
                if monitor and saving:
                    folder.save(state)

    def _loader(self, batches: TrainingBatches, steps: range) -> DataLoader:
        workers = min(MAX_WORKERS, cv2.getNumberOfCPUs() // torch.cuda.device_count()) if self._on_gpu else 0
        return DataLoader(
            batches,
            batch_size=None,
            sampler=steps,
            num_workers=workers if self.workers is None else self.workers,
            pin_memory=self._on_gpu,
            worker_init_fn=_use_one_thread,
        )

    def _validate(self, state: TrainingState, monitor: Monitor, folder: RunFolder) -> float:
        weights, progress = state.weights(), state.progress
        f1 = monitor.validate(progress.step, self.detector(weights))
        if progress.best_f1 is None or f1 >= progress.best_f1:
            progress.best_f1 = f1
            weights.write(folder.best)
        return f1


def _use_one_thread(worker: int) -> None:
    cv2.setNumThreads(1)


def _read(outcome: StepResult, monitor: Monitor | None, folder: RunFolder) -> float:
    """Check and log a step's losses, and give their sum."""
    try:
        terms = outcome.means()
    except NonFiniteLoss as error:
        kept = folder.last if folder.last.exists() else folder.checkpoint
        raise NonFiniteLoss(f"{error}; the last good weights are in {kept}") from None
    if monitor:
        monitor.losses(outcome.step, terms, outcome.rate)
    return sum(terms.values())


def _validation_steps(config: TrainConfig, steps: int) -> set[int]:
    """Evenly spread up to the last step, and fewer in a run too short to change between them."""
    count = min(config.validations, math.ceil(steps / 50))
    return {round(steps * (n + 1) / count) for n in range(count)}
