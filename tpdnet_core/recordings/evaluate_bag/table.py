"""A summary beside its baseline, as the terminal and the report show it."""

from dataclasses import dataclass

from tpdnet_core.recordings.evaluate_bag.metrics import METRICS, shown
from tpdnet_core.recordings.evaluate_bag.summary import Summary
from tpdnet_core.tables import aligned


@dataclass(frozen=True)
class Row:
    """One metric."""

    name: str
    meaning: str
    value: str
    baseline: str
    verdict: str
    """The word better or worse, or nothing."""


def rows(summary: Summary) -> list[Row]:
    """Every metric of the run, beside the baseline's."""
    table, earlier = [], summary.baseline_values
    for name, value in summary.values.items():
        other, verdict = earlier.get(name), ""
        if value is not None and other is not None and METRICS[name].better:
            same = shown(value) == shown(other)
            verdict = "" if same else "better" if (value - other) * METRICS[name].better > 0 else "worse"
        table.append(Row(name, METRICS[name].meaning, shown(value), shown(other) if earlier else "", verdict))
    return table


def as_text(summary: Summary) -> str:
    """The table of `rows`, for a terminal."""
    heading = [Row("", "", "this run", "baseline", "")] if summary.baseline else []
    lines = [(row.name, row.baseline, row.value, row.verdict) for row in heading + rows(summary)]
    return aligned(lines, left=(0, 3))
