"""The HTML report: one file, without scripts, that loads nothing."""

import base64
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import cv2
import jinja2
import numpy as np

from tpdnet_core.lane import Lane
from tpdnet_core.media.images import encode_image
from tpdnet_core.media.overlay import draw_lanes
from tpdnet_core.recordings.evaluate_bag.drive_log import CURVES, GRADES, DoubtfulStretch, DriveLog
from tpdnet_core.recordings.evaluate_bag.headlines import clock, headlines, verdict
from tpdnet_core.recordings.evaluate_bag.report_page import PAGE
from tpdnet_core.recordings.evaluate_bag.summary import Summary
from tpdnet_core.recordings.evaluate_bag.table import rows
from tpdnet_core.recordings.evaluate_bag.troubles import LANE_M
from tpdnet_core.recordings.evaluate_bag.worst import Suspect

PICTURE_SIDE_PX = 800
_TICKS = 5


@dataclass(frozen=True)
class Plot:
    """A timeline, ready to draw."""

    title: str
    bottom: str
    top: str
    paths: dict[str, str]
    baseline: str


def render_report(summary: Summary, log: DriveLog, earlier: DriveLog | None, worst: Sequence[Suspect]) -> str:
    """The page. `earlier` is the baseline's log. Every value is escaped, so names from a bag stay text."""
    pages = jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    return pages.from_string(PAGE).render(
        summary=summary,
        log=log,
        verdict=verdict(log),
        headlines=headlines(log, summary.values),
        earlier_headlines=headlines(earlier, summary.baseline_values),
        stretches=[(stretch, _causes(stretch), _pictured(stretch, worst)) for stretch in log.stretches],
        grades=list(_runs(log)),
        earlier_grades=list(_runs(earlier)) if earlier else [],
        ticks=_ticks(log),
        plots=list(_plots(log, earlier)),
        rows=rows(summary),
        worst=worst,
        clock=clock,
        picture=_picture,
    )


def _causes(stretch: DoubtfulStretch) -> str:
    return "; ".join(each.text for each in sorted(stretch.worst.values(), key=lambda each: -each.weight)[:2])


def _pictured(stretch: DoubtfulStretch, worst: Sequence[Suspect]) -> int | None:
    return next(
        (each.frame.index for each in worst if stretch.first <= each.frame.index <= stretch.last), None
    )


def _runs(log: DriveLog) -> Iterator[tuple[str, str, str]]:
    """The grade, x and width of each run of columns, in a box 1000 wide."""
    at, step = 0, 1000 / len(log.grades)
    for grade, run in groupby(log.grades.tolist()):
        count = len(list(run))
        if grade >= 0:
            yield GRADES[grade], f"{at * step:.2f}", f"{count * step:.2f}"
        at += count


def _ticks(log: DriveLog) -> list[str]:
    times_s = log.times_s[np.linspace(0, len(log.times_s), _TICKS)[:-1].astype(int)].tolist()
    last_s = log.time_s if log.grades[-1] >= 0 else np.nan  # A cut bag ends before its last column.
    return ["" if np.isnan(time_s) else clock(time_s) for time_s in [*times_s, last_s]]


def _plots(log: DriveLog, earlier: DriveLog | None) -> Iterator[Plot]:
    widths = log.timelines["width_m"]
    lane_share = widths.total.sum() / widths.count.sum() / LANE_M if widths.count.any() else 1.0
    for column, curve in CURVES.items():
        timelines = [each.timelines[column] for each in (log, earlier) if each]
        if not (extents := [each.extent() for each in timelines if each.count.any()]):
            continue
        bottom, top = min(low for low, _ in extents), max(high for _, high in extents)
        least_span = curve.least_span * (lane_share if column in ("offset_m", "width_m") else 1.0)
        room = max(0.0, least_span - (top - bottom))
        below = room / 2 if curve.std_column or bottom < 0 else min(room, bottom)  # Counts stay counts.
        bottom, top = bottom - below, top + room - below
        baseline = timelines[1].paths(bottom, top)["mean"] if earlier else ""
        low, high = (f"{round(end, 2) + 0.0:g}" for end in (bottom, top))
        yield Plot(curve.title, low, high, timelines[0].paths(bottom, top), baseline)


def _picture(suspect: Suspect) -> str:
    """Shrunk before it is drawn on, so that its text keeps its size."""
    image = suspect.frame.image
    height, width = image.shape[:2]
    scale = PICTURE_SIDE_PX / max(height, width)
    size = max(1, round(width * scale)), max(1, round(height * scale))
    image = np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA))
    lanes, labels = ([_scaled(lane, scale) for lane in each] for each in (suspect.lanes, suspect.labels))
    if (road := suspect.road) and (project := road.to_pixels):
        road = replace(road, to_pixels=lambda points_m: (project(points_m) + 0.5) * scale - 0.5)
    drawn = draw_lanes(image, lanes, labels=labels, road=road)
    return base64.b64encode(encode_image(drawn, jpeg_quality=80)).decode()


def _scaled(lane: Lane, scale: float) -> Lane:
    evidence = lane.evidence and replace(
        lane.evidence, ys=lane.evidence.ys * scale, std_px=lane.evidence.std_px * scale
    )
    return replace(lane, points=(lane.points + 0.5) * scale - 0.5, evidence=evidence)
