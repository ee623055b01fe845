"""`tpdnet COMMAND`. Each command is the `main` function of the module with its name."""

import argparse
import importlib
import signal
import sys
from collections.abc import Sequence

import tyro

from tpdnet_core.errors import TpdnetError

COMMANDS = {
    "predict": "Detect lanes in an image, a folder, a video or a bag",
    "train": "Train or fine-tune a model",
    "ablate": "Train the paper's ablation variants over several seeds",
    "evaluate": "Score a model on a labelled data set",
    "score": "Score prediction files by a benchmark's rules",
    "check-data": "List the problems of a labelled data set, and draw its labels",
    "synth": "Render roads with exact labels",
    "evaluate-bag": "Run the node's pipeline on a bag, and write a report",
    "extract": "Pick frames from a bag, and pre-label them",
    "export": "Prepare weights for the CPU, in float32 or int8, or write ONNX",
    "benchmark": "Time each step and each runtime, beside a baseline",
}
EXTRAS = {
    "accelerate": "train",
    "huggingface_hub": "train",
    "tensorboard": "train",
    "nncf": "export",
    "onnx": "export",
}
"""The extra that installs each optional module."""


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    argv = sys.argv[1:] if argv is None else list(argv)
    parser = argparse.ArgumentParser(prog="tpdnet", description="TPDNet lane detection.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    name = parser.parse_args(argv[:1]).command
    try:
        module = importlib.import_module(f"tpdnet_core.cli.{name.replace('-', '_')}")
        return tyro.cli(module.main, args=argv[1:], prog=f"tpdnet {name}") or 0
    except (TpdnetError, OSError) as error:
        message = str(error)
    except ModuleNotFoundError as error:
        if error.name not in EXTRAS:
            raise
        message = f"{error.name} is missing; in the checkout, run: pip install '.[{EXTRAS[error.name]}]'"
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    print(f"tpdnet {name}: error: {message}", file=sys.stderr)
    return 1
