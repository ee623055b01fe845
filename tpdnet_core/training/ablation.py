"""Training and scoring each variant of a study with each seed."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from tpdnet_core.config import Config
from tpdnet_core.data.labels import LabelSet
from tpdnet_core.evaluation.dataset import evaluate
from tpdnet_core.training.loop import Trainer
from tpdnet_core.training.studies import Run


def ablate(
    trainer: Trainer,
    settings: Callable[[Sequence[str]], Config],
    variants: Mapping[str, Sequence[str]],
    seeds: Sequence[int],
    scored: LabelSet,
    out: Path,
) -> dict[str, list[Run]]:
    """The first process gets each variant's scores. `settings` applies overrides. Begun runs are resumed."""
    results: dict[str, list[Run]] = {}
    for variant, overrides in variants.items():
        for seed in dict.fromkeys(seeds):
            run = out / variant / f"seed{seed}"
            trainer.accelerator.print(f"{variant}, seed {seed}")
            begun = run.is_dir() and any(run.iterdir())
            folder = trainer.train(settings([*overrides, f"train.seed={seed}"]), run, resume=begun)
            if trainer.accelerator.is_main_process:
                results.setdefault(variant, []).append(
                    evaluate(trainer.detector(folder.last), scored).as_dict()
                )
    return results
