"""Weights files: safetensors that carry their own config and a format version. No torch needed."""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from tpdnet_core.config import DetectorConfig
from tpdnet_core.config_files import checked, plain
from tpdnet_core.errors import TpdnetError
from tpdnet_core.files import atomic_path

SHIPPED = Path(__file__).parents[1] / "weights" / "small.safetensors"
FORMAT_VERSION = 2
"""Version 1 lacks the settings of a detailed model, whose defaults leave it as it was."""
_GRAPH_PREFIX = "openvino."

Arrays = dict[str, np.ndarray]


def write_tensors(path: Path, kind: str, tensors: Arrays, header: dict[str, object]) -> None:
    """Atomically write a file of this project: `kind` is "weights" or "checkpoint"."""
    description = json.dumps({"kind": kind, "format_version": FORMAT_VERSION} | header)
    with atomic_path(path, replace=True) as scratch:
        contiguous = {name: np.asarray(tensor, order="C") for name, tensor in tensors.items()}
        scratch.write_bytes(save(contiguous, {"tpdnet": description}))


@contextmanager
def opened_tensors(path: Path) -> Iterator[Any]:
    """Any safetensors file. Damage met while the block reads it is an error that names the file."""
    try:
        with safe_open(path, "np") as file:
            yield file
    except (SafetensorError, ValueError, TypeError, RecursionError) as error:
        raise TpdnetError(f"{path}: truncated, damaged or not a safetensors file ({error})") from None


def read_tensors(path: Path, kind: str) -> tuple[Arrays, dict[str, object]]:
    """The tensors and the header of a file that `write_tensors` wrote."""
    if not path.is_file():
        raise TpdnetError(f"{path}: no such {kind} file")
    with opened_tensors(path) as file:
        header = json.loads((file.metadata() or {}).get("tpdnet", "{}"))
        if not isinstance(header, dict) or header.get("kind") != kind:
            raise TpdnetError(f"{path}: not a TPDNet {kind} file: its header does not describe one")
        if header.get("format_version") not in range(1, FORMAT_VERSION + 1):
            raise TpdnetError(
                f"{path}: has format version {header.get('format_version')}, and this release reads "
                f"versions up to {FORMAT_VERSION}; upgrade tpdnet"
            )
        return {name: file.get_tensor(name) for name in file.keys()}, header  # noqa: SIM118


@dataclass(frozen=True, eq=False)
class Weights:
    """A trained model."""

    config: DetectorConfig
    tensors: Arrays
    graph: Arrays = field(default_factory=dict)
    """What `export` adds: the model for OpenVINO, as the bytes `xml` and `bin`, and its reference result."""
    source: str = "the weights"
    """What errors call it."""
    trained_on: tuple[str, ...] = ()
    """Digests of some of its training images, by which a score on them is noticed."""

    @classmethod
    def read(cls, path: Path | str | None = None) -> "Weights":
        """Read a weights file; None and "shipped" name the ones in the package."""
        path = SHIPPED if path is None or str(path) == "shipped" else Path(path).expanduser()
        tensors, header = read_tensors(path, "weights")
        for name, tensor in tensors.items():
            if np.iscomplexobj(tensor) or not np.isfinite(tensor).all():
                raise TpdnetError(f"{path}: {name} holds values that are not finite real numbers")
        graph = {
            name.removeprefix(_GRAPH_PREFIX): tensors.pop(name)
            for name in list(tensors)
            if name.startswith(_GRAPH_PREFIX)
        }
        if graph and header.get("fingerprint") != _fingerprint(header.get("config"), tensors, graph):
            raise TpdnetError(f"{path}: its tensors, config and OpenVINO graph no longer match one another")
        config = checked(DetectorConfig, header.get("config"), path)
        return cls(config, tensors, graph, str(path), tuple(str(header.get("trained_on", "")).split()))

    def write(self, path: Path) -> None:
        config = plain(DetectorConfig(self.config.model, self.config.crop, self.config.decode))
        graph = {_GRAPH_PREFIX + name: content for name, content in self.graph.items()}
        tie = {"fingerprint": _fingerprint(config, self.tensors, self.graph)} if graph else {}
        record = {"trained_on": " ".join(self.trained_on)} if self.trained_on else {}
        write_tensors(path, "weights", self.tensors | graph, {"config": config, **tie, **record})


def _fingerprint(config: object, tensors: Arrays, graph: Arrays) -> int:
    """Ties a stored graph to the model that it was made from."""
    checksum = zlib.crc32(json.dumps(config.get("model") if isinstance(config, dict) else None).encode())
    for name, tensor in sorted((tensors | graph).items()):
        checksum = zlib.crc32(tensor.tobytes(), zlib.crc32(name.encode(), checksum))
    return checksum
