"""The training loop, for one process or, under torchrun, for several."""

import math
import shutil
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

import cv2
import torch
from accelerate import Accelerator
from torch.utils.data import DataLoader

from tpdnet_core.config import Config, TrainConfig
from tpdnet_core.data.leaks import MAX_DIGESTS, count_among, digests
from tpdnet_core.errors import TpdnetError
from tpdnet_core.files import refuse_existing
from tpdnet_core.inference.detector import LaneDetector
from tpdnet_core.inference.runtimes.torch_runtime import TorchRuntime
from tpdnet_core.model.tpdnet import TPDNet
from tpdnet_core.model.weights import Weights
from tpdnet_core.training.batches import TrainingBatches
from tpdnet_core.training.judge import Judge
from tpdnet_core.training.machine import loader_workers
from tpdnet_core.training.monitor import Monitor
from tpdnet_core.training.progress_log import ProgressLog
from tpdnet_core.training.rehearsal import open_roads, render_roads
from tpdnet_core.training.run_folder import RunFolder
from tpdnet_core.training.sources import Sources
from tpdnet_core.training.start import starting_model
from tpdnet_core.training.state import TrainingState, learning_rate
from tpdnet_core.training.step import NonFiniteLoss, Step, StepResult
from tpdnet_core.training.verdict import side_by_side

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
        sources, accelerator, leads = self.sources, self.accelerator, self.accelerator.is_main_process
        if not resume:
            refuse_existing(out)
        batches = self._batches(sources, config)
        folder = RunFolder(out, sources.fingerprint(), [each.partial for each in sources.folders])
        state = self._state(config, folder, resume)
        steps = config.train.steps or math.ceil(
            config.train.epochs * sources.frames / config.train.batch_size
        )
        ordinary = None
        if config.train.rehearsal and state.progress.validated != steps:
            with accelerator.main_process_first():
                render_roads(folder.roads, config.train, steps)
            rehearsed, ordinary = open_roads(folder.roads)
            batches = self._batches(sources.adding(rehearsed, config.train.rehearsal), config)
        with ExitStack() as stack:
            log = stack.enter_context(closing(ProgressLog(state.progress.step, steps, leads)))
            judge = None
            if leads:
                monitor = Monitor(out, sources.validation, ordinary, state.progress.step)
                judge = Judge(state, folder, stack.enter_context(closing(monitor)), self.detector, log)
            self._run(state, batches, steps, folder, judge, log)
        accelerator.wait_for_everyone()
        accelerator.free_memory()  # It would keep every model of an ablation.
        if leads:
            shutil.rmtree(folder.roads, ignore_errors=True)
            if state.progress.best:
                print(side_by_side(state.progress.before, state.progress.best))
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

    def _batches(self, sources: Sources, config: Config) -> TrainingBatches:
        slots = _GRAPH_LANE_SLOTS if self._graphed else 1
        rank, processes = self.accelerator.process_index, self.accelerator.num_processes
        return TrainingBatches(sources.train, sources.mix, config, rank, processes, slots=slots)

    def _state(self, config: Config, folder: RunFolder, resume: bool) -> TrainingState:
        """From the checkpoint; or from the start, which becomes the first checkpoint."""
        accelerator = self.accelerator
        torch.manual_seed(config.train.seed)
        model = TPDNet(config.model) if resume else starting_model(config.model, self.start)
        if accelerator.num_processes > 1 and self._on_gpu:
            torch.nn.SyncBatchNorm.convert_sync_batchnorm(model)
        state = TrainingState(model, config, accelerator.device)
        if resume:
            folder.resume(state)
        elif isinstance(self.start, Weights):
            state.progress.fine_tunes, state.progress.trained_on = True, self.start.trained_on
            if known := sum(count_among(labels, self.start.trained_on) for labels in self.sources.validation):
                accelerator.print(f"Warning: the starting weights were trained on {known} validation frames.")
        accelerator.wait_for_everyone()
        if accelerator.is_main_process and not resume:
            folder.begin(state)
        return state

    def _run(
        self,
        state: TrainingState,
        batches: TrainingBatches,
        steps: int,
        folder: RunFolder,
        judge: Judge | None,
        log: ProgressLog,
    ) -> None:
        """Only the first process has a judge."""
        config, progress, sources = state.config.train, state.progress, self.sources
        validation_steps = _validation_steps(config, steps)
        step = Step(state, self.accelerator, self._graphed)
        if judge:
            rehearsal = f", with {config.rehearsal:.0%} rendered roads" if config.rehearsal else ""
            log.say(
                f"Training on {sources.frames} frames{rehearsal}, "
                f"validating on {sum(map(len, sources.validation))}; {self.accelerator.num_processes} x "
                f"{self.accelerator.device.type}, {'bfloat16' if step.bfloat16 else 'float32'}"
            )
            due = progress.step in validation_steps or (progress.fine_tunes and not progress.step)
            if due and progress.validated != progress.step:  # A resumed run may have ended in a validation.
                judge.validate()
            record = dict.fromkeys([*digests(sources.train), *progress.trained_on])
            progress.trained_on = tuple(record)[: 2 * MAX_DIGESTS]
        unread: list[StepResult] = []
        for batch in self._loader(batches, range(progress.step, steps), state.config):
            if isinstance(batch, TpdnetError):
                raise batch
            unread.append(step(batch, learning_rate(config, progress.step, steps)))
            saving = progress.step in validation_steps or progress.step % config.checkpoint_steps == 0
            while len(unread) > (0 if saving else 1):  # a step behind, so that a GPU always has work
                result = unread.pop(0)
                log.step(result.step, _read(result, judge.monitor if judge else None, folder))
            if judge and saving:
                folder.save(state)  # first, so that a validation that fails costs no step
            if judge and progress.step in validation_steps:
                judge.validate()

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
