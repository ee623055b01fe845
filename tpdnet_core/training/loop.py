"""The training loop, for one process or, under torchrun, for several."""

import math
from contextlib import closing, nullcontext
from dataclasses import dataclass
from pathlib import Path

import cv2
import torch
from accelerate import Accelerator
from torch.utils.data import DataLoader
from tqdm import tqdm

from tpdnet_core.config import Config, TrainConfig
from tpdnet_core.errors import TpdnetError
from tpdnet_core.files import refuse_existing
from tpdnet_core.inference.detector import LaneDetector
from tpdnet_core.inference.runtimes.torch_runtime import TorchRuntime
from tpdnet_core.model.tpdnet import TPDNet
from tpdnet_core.model.weights import Weights
from tpdnet_core.training.batches import TrainingBatches
from tpdnet_core.training.machine import loader_workers
from tpdnet_core.training.monitor import Monitor
from tpdnet_core.training.run_folder import RunFolder
from tpdnet_core.training.sources import Sources
from tpdnet_core.training.start import starting_model
from tpdnet_core.training.state import TrainingState, learning_rate
from tpdnet_core.training.step import NonFiniteLoss, Step, StepResult

_GRAPH_LANE_SLOTS = 16
"""Above the lanes of any benchmark's frame, so that one CUDA graph serves a whole run."""


@dataclass(frozen=True)
class Trainer:
    """What stays the same from one run to the next."""

    sources: Sources
    accelerator: Accelerator
    start: Weights | Path | None
    """As `starting_model` takes it."""
    workers: int | None
    """Loader processes. None: none on a CPU, and a share of the cores for each GPU."""
    graphs: bool = True
    """On a single GPU, replay each step as a CUDA graph."""

    def train(self, config: Config, out: Path, resume: bool) -> RunFolder:
        """Train to the end of the configured run."""
        sources, accelerator = self.sources, self.accelerator
        if not resume:
            refuse_existing(out)
        folder = RunFolder(out, sources.fingerprint())
        share = accelerator.process_index, accelerator.num_processes
        slots = _GRAPH_LANE_SLOTS if self._graphed else 1
        batches = TrainingBatches(sources.train, sources.mix, config, *share, slots=slots)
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
        accelerator.free_memory()  # It would keep every model of an ablation.
        return folder

    def detector(self, weights: Weights | Path) -> LaneDetector:
        """In eager torch on this process's device, so that it takes neither a stream nor a pool of memory."""
        weights = weights if isinstance(weights, Weights) else Weights.read(weights)
        return LaneDetector(weights.config, TorchRuntime(weights, str(self.accelerator.device)))

    @property
    def _graphed(self) -> bool:
        return self.graphs and self._on_gpu and self.accelerator.num_processes == 1

    @property
    def _on_gpu(self) -> bool:
        return bool(self.accelerator.device.type == "cuda")

    def _run(
        self, state: TrainingState, batches: TrainingBatches, folder: RunFolder, monitor: Monitor | None
    ) -> None:
        config, progress, accelerator = state.config.train, state.progress, self.accelerator
        steps = config.steps or math.ceil(config.epochs * self.sources.frames / config.batch_size)
        validation_steps = _validation_steps(config, steps)
        step = Step(state, accelerator, self._graphed)
        held_out, precision = (
            sum(map(len, self.sources.validation)),
            "bfloat16" if step.bfloat16 else "float32",
        )
        accelerator.print(
            f"Training on {self.sources.frames} frames, validating on {held_out}; "
            f"{accelerator.num_processes} x {accelerator.device.type}, {precision}"
        )
        if monitor and progress.step in validation_steps:  # The earlier run may have ended in this one.
            self._validate(state, monitor, folder)
        loader = self._loader(batches, range(progress.step, steps), state.config)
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
                if monitor and saving:
                    folder.save(state)  # first, so that a validation that fails costs no step
                if monitor and progress.step in validation_steps:
                    f1 = self._validate(state, monitor, folder)
                    bar.write(f"step {progress.step}: validation F1 {100 * f1:.2f}")

    def _loader(self, batches: TrainingBatches, steps: range, config: Config) -> DataLoader:
        workers = self.workers
        if workers is None:
            images = config.train.batch_size // self.accelerator.num_processes
            # Three bytes a pixel, and less than one more for the labels.
            workers = loader_workers(4 * images * math.prod(config.model.size)) if self._on_gpu else 0
        return DataLoader(
            batches,
            batch_size=None,
            sampler=steps,
            num_workers=workers,
            pin_memory=self._on_gpu,
            worker_init_fn=_use_one_thread,
        )

    def _validate(self, state: TrainingState, monitor: Monitor, folder: RunFolder) -> float:
        weights, progress = state.weights(), state.progress
        f1 = monitor.validate(progress.step, self.detector(weights))
        if progress.best_f1 is None or f1 >= progress.best_f1:
            progress.best_f1 = f1
            weights.write(folder.best)
            folder.save(state)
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
