"""Scores as the rows of the paper's tables, and as a file."""

import json
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tpdnet_core.data.formats.culane import CATEGORIES
from tpdnet_core.evaluation.scores import PROTOCOLS, Scores
from tpdnet_core.files import atomic_path
from tpdnet_core.metrics.ego_lines import RIGHT_M, WRONG_M
from tpdnet_core.metrics.tusimple import TusimpleCounts
from tpdnet_core.tables import aligned


def describe(scores: Scores) -> str:
    """The protocol, the benchmark's row, CULane's categories, the ego lines, and the topology metrics."""
    topology = {
        "LOA": _percent(scores.topology.loa),
        "SE": "-" if math.isnan(scores.topology.se_px2) else f"{scores.topology.se_px2:.3f}",
        "LCR": _percent(scores.topology.lcr),
    }
    if scores.typed_lanes:
        topology["Type accuracy"] = _percent(scores.type_accuracy)
    categories = {
        name: str(counts.predicted) if name == "Cross" else _percent(counts.f1)
        for name in CATEGORIES
        if (counts := scores.categories.get(name))
    }
    ego = {"Frames with both ego lines labelled": str(scores.ego.frames), **_ego(scores)}
    tables = [_table([row]) for row in (_headline(scores), categories, ego, topology) if row]
    return "\n\n".join([f"Protocol: {PROTOCOLS[scores.protocol]}. {scores.frames} frames.", *tables])


def describe_sweep(sweep: Mapping[float, Scores]) -> str:
    """A row for each confidence threshold."""
    return _table(
        [{"Confidence": f"{at:.2f}", **_headline(scores), **_ego(scores)} for at, scores in sweep.items()]
    )


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    with atomic_path(path) as scratch:
        scratch.write_text(json.dumps(content, indent=1, allow_nan=False) + "\n", encoding="utf-8")


def _headline(scores: Scores) -> dict[str, str]:
    counts = scores.counts
    if isinstance(counts, TusimpleCounts):
        rates = {
            "F1": counts.f1,
            "Accuracy": counts.accuracy,
            "FP": counts.fp,
            "FN": counts.fn,
            "F1 (CLRNet's)": counts.f1_clrnet,
        }
    else:
        rates = {
            "mF1": counts.mf1,
            "F1@50": counts.f1,
            "F1@75": counts.at(0.75)["f1"],
            "Precision@50": counts.at(0.5)["precision"],
            "Recall@50": counts.at(0.5)["recall"],
        }
    return {name: _percent(rate) for name, rate in rates.items()}


def _ego(scores: Scores) -> dict[str, str]:
    names = (f"Both within {RIGHT_M:g} m", f"One {WRONG_M:g} m off", "Withheld")
    return dict(zip(names, map(_percent, scores.ego.shares().values()), strict=True))


def _percent(rate: float) -> str:
    return "-" if math.isnan(rate) else f"{100 * rate:.2f}"


def _table(rows: Sequence[Mapping[str, str]]) -> str:
    return aligned([list(rows[0]), *(list(row.values()) for row in rows)])
