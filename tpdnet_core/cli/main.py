"""`tpdnet COMMAND`. Each command is the `main` function of the module with its name."""

import argparse
import atexit
import gc
import importlib
import os
import shlex
import signal
import sys
import warnings
from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext

from tpdnet_core.errors import TpdnetError
from tpdnet_core.terminal import guarded_output, printable_error

COMMANDS = {
    "predict": "Detect lanes in an image, a folder, a video or a bag",
    "calibrate": "Find the camera's height, pitch and yaw from a recorded drive",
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
    "gpu": ("torch",),
    "train": ("accelerate", "huggingface_hub", "tensorboard", "torch"),
    "export": ("nncf", "onnx", "onnxscript", "torch"),
}
"""As in pyproject.toml. Each package is named as its module is."""
_REPEATABLE = ("--at-least", "--at-most")
"""Of any other option, the parser would silently keep only the last use."""


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    argv = sys.argv[1:] if argv is None else list(argv)
    parser = argparse.ArgumentParser(prog="tpdnet", description="TPDNet lane detection.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    name = parser.parse_args(argv[:1] or ["--help"]).command
    atexit.register(gc.freeze)  # Python would spend 0.2 s at the end on collecting the libraries' objects.
    # What these two say of a bad file, our own error says with the file's name.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    warnings.filterwarnings("ignore", "Image size|Truncated File Read|.*corrupt EXIF", module=r"PIL\.")
    # As exceptions, these remove the unfinished files on their way out. Under nohup, SIGHUP stays ignored.
    former_handlers = {
        number: signal.signal(number, lambda number, _: sys.exit(128 + number))
        for number in (signal.SIGTERM, signal.SIGHUP)
        if signal.getsignal(number) != signal.SIG_IGN
    }
    try:
        return _run(name, argv[1:])
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:  # As after `| head`. Python's last flush must not fail too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except TpdnetError as error:
        message = str(error)
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except MemoryError:
        message = "out of memory"
    finally:
        for number, handler in former_handlers.items():
            signal.signal(number, handler)
    print(f"tpdnet {name}: error: {printable_error(message)}", file=sys.stderr)
    return 1


def _run(name: str, arguments: Sequence[str]) -> int:
    import tyro

    options = [word.partition("=")[0].replace("_", "-") for word in arguments if word.startswith("--")]
    for option, count in Counter(options).items():
        if count > 1 and option not in _REPEATABLE:
            raise TpdnetError(f"{option} is given {count} times; give it once, with all its values after it")
    try:
        module = importlib.import_module(f"tpdnet_core.cli.{name.replace('-', '_')}")
        # The parser's own colours pass, unless it might repeat a name that holds control characters.
        with nullcontext() if "".join(arguments).isprintable() else guarded_output():
            return tyro.cli(guarded_output()(module.main), args=arguments, prog=f"tpdnet {name}") or 0
    except ModuleNotFoundError as error:
        own = "train" if name == "ablate" else name
        for extra in sorted(EXTRAS, key=lambda each: each != own):  # All have torch: the command's own first.
            if error.name in (packages := EXTRAS[extra]):
                install = shlex.join([sys.executable, "-m", "pip", "install", *packages])
                raise TpdnetError(
                    f"{error.name} is missing. Install the '{extra}' extra: {install}"
                ) from None
        raise
