"""`tpdnet train`."""

import tyro

from tpdnet_core.cli.training_options import TrainingOptions


def main(options: tyro.conf.OmitArgPrefixes[TrainingOptions]) -> None:
    """Train a model from ImageNet weights, or fine-tune trained ones."""
    start = options.start()
    config = options.settings(start)
    sources = options.sources(config)

    from tpdnet_core.training.loop import Trainer, start_processes

    accelerator = start_processes(options.device)
    folder = Trainer(sources, accelerator, start, options.workers).train(config, options.out, options.resume)
    accelerator.print(f"Best weights: {folder.best}")
    accelerator.end_training()
