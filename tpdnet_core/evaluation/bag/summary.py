"""summary.json: its metrics, limits on them, and reading an earlier one."""

import difflib
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, JsonValue, ValidationError

from tpdnet_core.errors import TpdnetError

FORMAT_VERSION = 1
FILE_NAME = "summary.json"
MAX_FILE_BYTES = 16 << 20
BASELINE = "baseline"
HIGHER, LOWER, NEITHER = 1, -1, 0
Values = dict[str, int | float | None]


@dataclass(frozen=True)
class Metric:
    """What a number means, and which way is better."""

    meaning: str
    better: int


LABELLED = {
    "f1": Metric("F1 at IoU 0.5", HIGHER),
    "precision": Metric("Share of the reported lanes that are labelled", HIGHER),
    "recall": Metric("Share of the labelled lanes that are reported", HIGHER),
    "matched_loa": Metric("LOA of the lanes that match a label", HIGHER),
    "matched_lcr": Metric("LCR of the lanes that match a label", LOWER),
    "matched_se_px2": Metric("SE of the lanes that match a label", LOWER),
    "labelled_frames": Metric("Frames that were scored against a label", NEITHER),
    "unmatched_labels": Metric("Labelled frames that match no evaluated frame", LOWER),
}
UNLABELLED = {
    "ego_availability": Metric("Share of frames with both ego lines, seen or bridged", HIGHER),
    "flicker": Metric("Share of frames in which an ego line comes or goes", LOWER),
    "jitter_px": Metric("Distance of an ego line from midway between its neighbours in time", LOWER),
    "id_switches": Metric("Changes of an ego line's id, lane changes aside", LOWER),
    "loa": Metric("Lane ordering accuracy of the detections", HIGHER),
    "lcr": Metric("Lane crossing rate of the detections", LOWER),
    "se_px2": Metric("Smoothness error of the detections, at a width of 800 px", LOWER),
    "road_availability": Metric("Share of frames with the ego lane in metres", HIGHER),
    "width_mean_m": Metric("Mean width of the ego lane", NEITHER),
    "width_std_m": Metric("Standard deviation of that width", LOWER),
    "lanes_per_frame": Metric("Mean number of reported lanes", NEITHER),
    "frames": Metric("Frames evaluated", NEITHER),
    "bad_frames": Metric("Frames that could not be decoded", LOWER),
    "lost_frames": Metric("Frames that the bag lists, but no longer holds", LOWER),
    "bag_problems": Metric("Kinds of damage found in the bag's files", LOWER),
    "zero_stamps": Metric("Frames whose stamp is zero", LOWER),
    "backward_stamps": Metric("Frames stamped before the one before; tracking restarts", LOWER),
}
TIMED = {
    "fps": Metric("Frames per second, from reading to results", HIGHER),
    "detector_fps": Metric("Frames per second of the detector alone", HIGHER),
    "latency_mean_ms": Metric("Mean time of the pipeline on a frame", LOWER),
    "latency_p95_ms": Metric("95th percentile of that time", LOWER),
}
METRICS = LABELLED | UNLABELLED | TIMED


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Check(_Part):
    """A limit, and how it fared. An undefined value or limit fails."""

    metric: str
    bound: Literal["at least", "at most"]
    limit: float | None
    value: int | float | None
    passed: bool

    def __str__(self) -> str:
        return f"{self.metric} is {shown(self.value)}, and must be {self.bound} {shown(self.limit)}"


class Baseline(_Part):
    """The run that another is compared with."""

    weights: str
    metrics: Values
    differences: list[str]
    """What else differs between the runs, and may explain a change."""


class Timing(_Part):
    """All that depends on the clock."""

    metrics: Values
    baseline: Values | None = None
    checks: list[Check] = []


class Summary(_Part):
    """The result of one run. Two runs on the same inputs differ in `timing` alone."""

    format_version: int = FORMAT_VERSION
    bag: str
    topic: str
    camera_info_topic: str | None
    labels: str | None
    weights: str
    runtime: str
    settings: dict[str, JsonValue]
    frames: int
    metrics: Values
    warnings: list[str]
    checks: list[Check] = []
    baseline: Baseline | None = None
    timing: Timing

    @property
    def values(self) -> Values:
        """Timed or not."""
        return self.metrics | self.timing.metrics

    @property
    def baseline_values(self) -> Values:
        """Empty without a baseline."""
        return self.baseline.metrics | (self.timing.baseline or {}) if self.baseline else {}

    @property
    def all_checks(self) -> list[Check]:
        """Timed or not."""
        return self.checks + self.timing.checks

    @classmethod
    def read(cls, path: Path) -> "Summary":
        """From a summary.json, or the folder that holds one."""
        path = path / FILE_NAME if path.is_dir() else path
        try:
            if path.stat().st_size > MAX_FILE_BYTES:
                raise ValueError(f"larger than {MAX_FILE_BYTES >> 20} MiB")
            content = json.loads(path.read_text(encoding="utf-8-sig"))
            version = content.get("format_version") if isinstance(content, dict) else None
            if version != FORMAT_VERSION:
                raise ValueError(
                    f"its format_version is {version!r}, and this release reads {FORMAT_VERSION}"
                )
            return cls.model_validate(content)
        except ValidationError as error:
            first = error.errors()[0]
            cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
        except (OSError, ValueError, RecursionError) as error:
            cause = getattr(error, "strerror", str(error))
        raise TpdnetError(f"{path}: cannot be read as a summary of tpdnet evaluate-bag: {cause}")

    def compared_with(self, other: "Summary") -> "Summary":
        """With `other` as its baseline."""
        mine, theirs = ({**each.model_dump(include=_CONDITIONS), **each.settings} for each in (self, other))
        differences = [
            f"{name} is {value!r}, but was {theirs.get(name)!r}"
            for name, value in mine.items()
            if theirs.get(name) != value
        ]
        baseline = Baseline(weights=other.weights, metrics=other.metrics, differences=differences)
        timing = self.timing.model_copy(update={"baseline": other.timing.metrics})
        return self.model_copy(update={"baseline": baseline, "timing": timing})

    def checked(self, limits: Sequence["Limit"]) -> "Summary":
        """With the verdict on each limit."""
        checks = [limit.check(self) for limit in limits]
        timing = self.timing.model_copy(update={"checks": [c for c in checks if c.metric in TIMED]})
        return self.model_copy(
            update={"checks": [c for c in checks if c.metric not in TIMED], "timing": timing}
        )


_CONDITIONS = {"bag", "topic", "camera_info_topic", "labels", "runtime", "frames"}


@dataclass(frozen=True)
class Limit:
    """A bound on a metric."""

    metric: str
    bound: Literal["at least", "at most"]
    value: float | None
    """None: the baseline's."""

    @classmethod
    def parse(cls, text: str, bound: Literal["at least", "at most"]) -> "Limit":
        """From METRIC=NUMBER or METRIC=baseline."""
        metric, _, number = (part.strip().lower() for part in text.partition("="))
        if metric not in METRICS:
            known = difflib.get_close_matches(metric, METRICS) or METRICS
            raise TpdnetError(f"{text!r}: expected METRIC=NUMBER, with a metric such as {', '.join(known)}")
        try:
            value = None if number == BASELINE else float(number)
        except ValueError:
            value = math.nan
        if value is not None and not math.isfinite(value):
            raise TpdnetError(f"{text!r}: expected {metric}=NUMBER or {metric}={BASELINE}")
        return cls(metric, bound, value)

    def check(self, summary: Summary) -> Check:
        value = summary.values.get(self.metric)
        limit = summary.baseline_values.get(self.metric) if self.value is None else self.value
        passed = False
        if value is not None and limit is not None:
            passed = value >= limit if self.bound == "at least" else value <= limit
        return Check(metric=self.metric, bound=self.bound, limit=limit, value=value, passed=passed)


def stored(values: Mapping[str, float | None], names: Mapping[str, Metric]) -> Values:
    """Those of `names`, in their order, as JSON holds them: six decimals, and None for NaN."""
    chosen = {name: values[name] for name in names}
    return {name: None if v is None or math.isnan(v) else round(v, 6) for name, v in chosen.items()}


def shown(value: float | None) -> str:
    """A metric's value, for people."""
    return "undefined" if value is None else str(value) if isinstance(value, int) else f"{value:.4g}"


@dataclass(frozen=True)
class Row:
    """One metric of a summary, as the terminal and the report show it."""

    name: str
    meaning: str
    value: str
    baseline: str
    verdict: str
    """"better", "worse" or nothing."""


def rows(summary: Summary) -> list[Row]:
    """Every metric of the run, beside the baseline's."""
    table, earlier = [], summary.baseline_values
    for name, value in summary.values.items():
        other, verdict = earlier.get(name), ""
        if value is not None and other is not None and shown(value) != shown(other) and METRICS[name].better:
            verdict = "better" if (value - other) * METRICS[name].better > 0 else "worse"
        table.append(Row(name, METRICS[name].meaning, shown(value), shown(other) if earlier else "", verdict))
    return table


def as_text(summary: Summary) -> str:
    """The table of `rows`, for a terminal."""
    heading = [Row("", "", "this run", "baseline", "")] if summary.baseline else []
    return "\n".join(
        f"{row.name:<18}{row.baseline:>{11 * bool(heading)}}{row.value:>11}  {row.verdict}".rstrip()
        for row in heading + rows(summary)
    )
