"""summary.json: limits on its metrics, and reading an earlier one."""

import difflib
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, JsonValue, ValidationError

from tpdnet_core.errors import TpdnetError
from tpdnet_core.recordings.evaluate_bag.metrics import METRICS, TIMED, Values, shown
from tpdnet_core.validation import explain

FORMAT_VERSION = 1
FILE_NAME = "summary.json"
MAX_FILE_BYTES = 16 << 20
BASELINE = "baseline"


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
    """What else differs between the runs, and may explain a change. Each begins with its name."""

    @property
    def chosen_differences(self) -> list[str]:
        """Those of settings, runtime and release, which are what a comparison is made for."""
        return [each for each in self.differences if each.partition(" ")[0] not in _INPUTS]


class Timing(_Part):
    """All that depends on the clock."""

    metrics: Values
    baseline: Values | None = None
    checks: list[Check] = []


class Summary(_Part):
    """The result of one run. Two runs on the same inputs differ in `timing` alone."""

    format_version: int = FORMAT_VERSION
    release: str = "0.2.0 or earlier"
    """Of this package. Those releases did not record it."""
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
    def all_warnings(self) -> list[str]:
        """With the inputs that differ from the baseline's, since they make the runs unlike."""
        unlike = self.baseline.differences if self.baseline else []
        unlike = [each for each in unlike if each.partition(" ")[0] in _INPUTS]
        return [*self.warnings, *(f"unlike in the baseline, {each}" for each in unlike)]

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
            cause = explain(error, most=1)
        except (OSError, ValueError, RecursionError) as error:
            cause = getattr(error, "strerror", str(error))
        raise TpdnetError(f"{path}: cannot be read as a summary of tpdnet evaluate-bag: {cause}")

    def compared_with(self, other: "Summary") -> "Summary":
        """With `other` as its baseline."""
        mine, theirs = ({**each.model_dump(include=_CONDITIONS), **each.settings} for each in (self, other))
        differences = [
            f"{name} is {value!r}, but was {theirs[name]!r}"
            for name, value in mine.items()
            if theirs.get(name, value) != value  # An earlier release may lack a setting.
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


_INPUTS = {"bag", "topic", "camera_info_topic", "labels", "frames"}
_CONDITIONS = {*_INPUTS, "release", "runtime"}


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
