"""`tpdnet ablate`."""

import json
from functools import partial
from typing import Literal

import tyro

from tpdnet_core.cli.training_options import TrainingOptions
from tpdnet_core.errors import TpdnetError
from tpdnet_core.files import atomic_path, refuse_existing
from tpdnet_core.training.studies import STUDIES, Study, table


def main(
    training: tyro.conf.OmitArgPrefixes[TrainingOptions],
    study: tuple[Study, ...] = ("parts", "tcl"),
    seeds: tuple[int, ...] = (0, 1, 2),
    split: Literal["val", "test"] = "val",
) -> None:
    """Train each variant with each seed, and print the mean and spread of the last weights' scores.

    Args:
        study: parts: baseline, +TPR, +TDH, +TCL and the literal order loss (Tables 4 to 6). seeds: the full
            model alone (Table 6). tcl: tau and lambda (Table 7).
        seeds: One run of each variant for each.
        split: What to score on: the first validation set, or the first data folder's test split.
    """
    from tpdnet_core.training.ablation import ablate
    from tpdnet_core.training.loop import Trainer
    from tpdnet_core.training.machine import start_processes

    if training.weights:
        raise TpdnetError(
            "an ablation starts from ImageNet: trained weights already hold the parts under test"
        )
    if not training.resume:
        refuse_existing(training.out)
    elif not training.out.is_dir():
        raise TpdnetError(f"{training.out}: no such folder to resume")
    settings = partial(training.settings, training.imagenet)
    sources = training.sources(settings(()))
    scored = sources.validation[0] if split == "val" else sources.folders[0].open("test")
    accelerator = start_processes(training.device)
    accelerator.print(sources.report, flush=True)
    trainer = Trainer(sources, accelerator, training.imagenet, training.workers, training.graphs)
    variants = {name: overrides for part in study for name, overrides in STUDIES[part].items()}
    results = ablate(trainer, settings, variants, seeds, scored, training.out)
    if accelerator.is_main_process:
        with atomic_path(training.out / f"ablation-{split}.json", replace=True) as scratch:
            scratch.write_text(json.dumps({"split": split, "seeds": seeds, "variants": results}, indent=1))
        print(f"{scored.root}, {split} split, {len(scored)} frames\n{table(results)}")
    accelerator.end_training()
