"""The scores of one frame or of many, under a named protocol."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from tpdnet_core.metrics.ego_lines import EgoCounts
from tpdnet_core.metrics.mask_f1 import MaskCounts
from tpdnet_core.metrics.topology import TopologyCounts
from tpdnet_core.metrics.tusimple import TusimpleCounts

PROTOCOLS = {
    "culane": "CULane: IoU of 30 px lines on a 1640x590 canvas",
    "culane-scaled": "CULane's rule scaled to the image: IoU of lines 30/1640 of its width thick",
    "curvelanes": "CurveLanes: IoU of 5 px lines on a 224x224 canvas",
    "tusimple": "TuSimple: rows right within 20 px / cos(angle), lanes matched at 85 % of rows",
}


@dataclass(frozen=True)
class Scores:
    """Addable. Rates are 0..1."""

    protocol: str
    """A key of PROTOCOLS."""
    counts: MaskCounts | TusimpleCounts
    frames: int = 1
    topology: TopologyCounts = field(default_factory=TopologyCounts)
    """Of the matched predictions, in the order of their labels."""
    typed_lanes: int = 0
    """Matched lanes whose label has a type."""
    right_types: int = 0
    ignored: int = 0
    """Predictions outside partial labels, which count neither way."""
    categories: Mapping[str, MaskCounts] = field(default_factory=dict)
    ego: EgoCounts = field(default_factory=EgoCounts)

    def __add__(self, other: "Scores") -> "Scores":
        counts: Any = self.counts
        categories = dict(self.categories)
        for name, more in other.categories.items():
            categories[name] = categories.get(name, MaskCounts()) + more
        return Scores(
            self.protocol if self.protocol == other.protocol else "culane-scaled",
            counts + other.counts,
            self.frames + other.frames,
            self.topology + other.topology,
            self.typed_lanes + other.typed_lanes,
            self.right_types + other.right_types,
            self.ignored + other.ignored,
            categories,
            self.ego + other.ego,
        )

    @property
    def f1(self) -> float:
        """The protocol's headline: F1@50, or TuSimple's F1."""
        return self.counts.f1

    @property
    def type_accuracy(self) -> float:
        """NaN without a typed lane. A prediction of unknown type is wrong."""
        return self.right_types / self.typed_lanes if self.typed_lanes else math.nan

    def as_dict(self) -> dict[str, Any]:
        """Fit for JSON: an undefined rate is None."""
        rates = {
            "loa": self.topology.loa,
            "lcr": self.topology.lcr,
            "se_px2": self.topology.se_px2,
            "type_accuracy": self.type_accuracy,
            **self.ego.shares(),
        }
        return {
            "protocol": self.protocol,
            "frames": self.frames,
            **self.counts.as_dict(),
            **{name: None if math.isnan(rate) else rate for name, rate in rates.items()},
            "ego_frames": self.ego.frames,
            "lane_pairs": self.topology.pairs,
            "typed_lanes": self.typed_lanes,
            "ignored_predictions": self.ignored,
            "categories": {name: counts.at(0.5) for name, counts in sorted(self.categories.items())},
        }
