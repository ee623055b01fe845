"""The variants of the paper's Tables 4 to 7, and the table of their scores."""

from collections.abc import Mapping, Sequence
from statistics import fmean, stdev
from typing import Literal

from tpdnet_core.tables import markdown_head, markdown_row

Study = Literal["parts", "seeds", "tcl"]
Run = Mapping[str, float | None]
"""One run's scores, under the keys of `Scores.as_dict`."""

_NO_TCL = ["loss.topology=0"]
_NO_TDH = ["loss.orthogonality=0", *_NO_TCL]
_TABLE_7 = [(3, 0.5), (3, 1.0), (5, 1.0), (7, 1.0), (9, 1.5)]

STUDIES: dict[Study, dict[str, list[str]]] = {
    "parts": {
        "baseline": ["model.reasoner=false", *_NO_TDH],
        "tpr": _NO_TDH,
        "tpr+tdh": _NO_TCL,
        "tpr+tdh+tcl": [],
        "literal-order": ["loss.order_pairs=literal"],
    },
    "seeds": {"tpr+tdh+tcl": []},
    "tcl": {
        f"tau{tau}-lambda{weight}": [f"loss.order_margin_px={tau}", f"loss.order_weight={weight}"]
        for tau, weight in _TABLE_7
    },
}
"""For each study, its variants and what they override."""

_COLUMNS = {"F1": ("f1", 100), "LOA": ("loa", 100), "LCR": ("lcr", 100), "SE (px²)": ("se_px2", 1)}


def table(results: Mapping[str, Sequence[Run]]) -> str:
    """A Markdown table of each variant's mean ± sample standard deviation, with each seed's F1."""
    rows = [markdown_head("Variant", *_COLUMNS, "F1 by seed")]
    for variant, runs in results.items():
        columns = [
            [scale * v for run in runs if (v := run[key]) is not None] for key, scale in _COLUMNS.values()
        ]
        by_seed = ", ".join(f"{f1:.2f}" for f1 in columns[0])
        rows.append(markdown_row(variant, *map(_mean_and_spread, columns), by_seed))
    return "\n".join(rows)


def _mean_and_spread(values: Sequence[float]) -> str:
    if not values:
        return "undefined"
    return f"{fmean(values):.2f}" + (f" ± {stdev(values):.2f}" if len(values) > 1 else "")
