"""What a reader takes from a report first, in words and metres."""

import math
from typing import NamedTuple

import numpy as np

from tpdnet_core.recordings.evaluate_bag.drive_log import DriveLog
from tpdnet_core.recordings.evaluate_bag.metrics import Values


class Headline(NamedTuple):
    """One figure."""

    value: str
    meaning: str


def verdict(log: DriveLog) -> str:
    """On the whole drive."""
    frames, troubled, stretches = (log.counts[name] for name in ("frames", "troubled", "stretches"))
    drive = f"{frames:,} frames ({clock(log.time_s)})"
    partly = f" {log.counts['partly']:,} lack sight of a side." * bool(log.counts["partly"])
    if not troubled:
        return f"No fault shows in the {drive}.{partly}"
    places = "one stretch" if stretches == 1 else f"{stretches:,} stretches"
    return f"Do not rely on {troubled:,} of the {drive}, in {places}.{partly and ' Another' + partly}"


def headlines(log: DriveLog | None, metrics: Values) -> dict[str, Headline]:
    """By a name that is the same for a baseline. Without its `log`, a run has only its labelled figures."""
    found = {}
    if (right := metrics.get("ego_right")) is not None:
        wrong = _percent(metrics.get("ego_wrong") or 0)
        found["right"] = Headline(_percent(right), f"of labelled frames within 0.3 m; {wrong} a metre off")
    if (f1 := metrics.get("f1")) is not None:
        found["f1"] = Headline(f"{f1:.2f}", "F1 of all lines against the labels")
    if log is None or not log.counts["frames"]:
        return found
    share = 1 - (log.counts["none"] + log.counts["bad"]) / log.counts["frames"]
    what = "the ego lane in metres" if log.has_metres else "both ego lines, in pixels"
    found[what] = Headline(_percent(share), f"of frames have {what}")
    found["without"] = Headline(f"{log.longest_without_s:.1f} s", "is the longest time without that")
    offsets, widths = log.timelines["offset_m"], log.timelines["width_m"]
    if offsets.reach.any():
        reach_m = np.median(offsets.reach[offsets.count > 0] / offsets.count[offsets.count > 0])
        found["reach"] = Headline(f"±{reach_m:.2f} m", "is the offset's usual 90 % interval, as estimated")
    if not math.isnan(jump_m := log.finder.largest_jump_m):
        found["jump"] = Headline(f"{jump_m:.2f} m", "is the offset's largest step between frames")
    if widths.count.any():
        extremes = f"from {widths.low.min():.2f} to {widths.high.max():.2f} m"
        found["width"] = Headline(
            f"{widths.total.sum() / widths.count.sum():.2f} m", f"mean lane width, {extremes}"
        )
    if offsets.reach.any():
        found["departures"] = Headline(str(log.counts["departures"]), "lane-departure warnings")
    return found


def clock(time_s: float) -> str:
    """A time from the start of the recording."""
    minutes, tenths = divmod(round(10 * time_s), 600)
    return f"{minutes} min {tenths // 10} s" if minutes else f"{tenths / 10:.1f} s"


def _percent(share: float) -> str:
    """Only all is 100 %, and only none is 0 %."""
    return f"{100 * share:.0f} %" if share in (0, 1) else f"{min(max(100 * share, 0.1), 99.9):.1f} %"
