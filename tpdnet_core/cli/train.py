"""`tpdnet train`."""

import tyro

from tpdnet_core.cli.training_options import TrainingOptions


def main(training: tyro.conf.OmitArgPrefixes[TrainingOptions]) -> None:
    """Train a model from ImageNet weights, or fine-tune trained ones."""
    start = training.start()
    config = training.settings(start)
    sources = training.sources(config)

    from tpdnet_core.training.loop import Trainer
    from tpdnet_core.training.machine import start_processes

    accelerator = start_processes(training.device)
    accelerator.print(sources.report, flush=True)
    folder = Trainer(sources, accelerator, start, training.workers, training.graphs).train(
        config, training.out, training.resume
    )
    accelerator.print(f"Best weights: {folder.best}")
    accelerator.end_training()
