"""Which weights of a run are its best, and at which threshold."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from tpdnet_core.evaluation.dataset_run import SWEEP
from tpdnet_core.inference.detector import LaneDetector
from tpdnet_core.model.weights import Weights
from tpdnet_core.training.monitor import Monitor
from tpdnet_core.training.progress_log import ProgressLog
from tpdnet_core.training.run_folder import RunFolder
from tpdnet_core.training.state import TrainingState
from tpdnet_core.training.verdict import choose


@dataclass(frozen=True)
class Judge:
    """The weights that a fine-tune starts from are its first candidate, so its best are never worse."""

    state: TrainingState
    folder: RunFolder
    monitor: Monitor
    load: Callable[[Weights], LaneDetector]
    log: ProgressLog

    def validate(self) -> None:
        """Score the present weights, and keep them if they are the best so far."""
        weights, progress, config = self.state.weights(), self.state.progress, self.state.config
        detector, configured = self.load(weights), config.decode.confidence
        confidences = sorted({configured, *(SWEEP if config.train.choose_confidence else ())})
        verdicts = self.monitor.validate(progress.step, detector, confidences)
        if not progress.step:
            progress.before = verdicts[configured]
            self.log.say(f"starting weights: {progress.before}")
        # A run of 0.2.0 stored no more of its best weights than their F1.
        least_f1 = progress.before.f1 if progress.before else 0 if progress.best else progress.best_f1 or 0
        verdict = choose(verdicts, configured, least_f1)
        self.monitor.show(verdict, detector)
        if progress.step:
            self.log.say(f"step {progress.step}: {verdict}")
        if verdict.f1 >= least_f1 and (not progress.best or verdict.merit >= progress.best.merit):
            progress.best, progress.best_f1 = verdict, verdict.f1
            decode = replace(config.decode, confidence=verdict.confidence)
            replace(weights, config=replace(config, decode=decode)).write(self.folder.best)
        progress.validated = progress.step
        self.folder.save(self.state)
