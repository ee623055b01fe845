"""frames.csv: one row for each frame."""

import csv
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tpdnet_core.errors import TpdnetError
from tpdnet_core.media.frame import BadFrame
from tpdnet_core.recordings.playback import Answer

FILE_NAME = "frames.csv"
FrameRow = dict[str, Any]
"""By column. One that has no value is absent, or NaN."""
EGO_MEASURES = ("offset_m", "heading_rad", "curvature_per_m", "width_m")
EGO_DOUBTS = ("offset_std_m", "heading_std_rad", "width_std_m")
COLUMNS = (
    *("frame", "stamp_ns", "detections", "lanes", "ego_lines_seen", "left_id", "right_id", "min_confidence"),
    *("loa", "lcr", "se_px2", "crossing", *EGO_MEASURES, "tp", "fp", "fn", "f1", "latency_ms", "error"),
    *("state", "reason", *EGO_DOUBTS, "pitch_rad", "pitch_std_rad", "departure", "lane_change"),
)
_READERS = dict.fromkeys(("error", "state", "reason"), str) | dict.fromkeys(("frame", "stamp_ns"), int)


def row_of(answer: Answer | BadFrame) -> FrameRow:
    """All but the scores against labels."""
    if isinstance(answer, BadFrame):
        # The fixed start keeps a spreadsheet from taking text out of the bag for a formula.
        return {"frame": answer.index, "stamp_ns": answer.stamp_ns, "error": f"bad frame: {answer.error}"}
    result, road = answer.result, answer.result.road
    ego_lines = {lane.position: lane for lane in result.lanes if abs(lane.position) == 1}
    row = {
        "frame": answer.frame.index,
        "stamp_ns": answer.frame.stamp_ns,
        "detections": len(result.detections),
        "lanes": len(result.lanes),
        "ego_lines_seen": sum(not lane.predicted for lane in ego_lines.values()),
        **{("left_id" if side < 0 else "right_id"): lane.track_id for side, lane in ego_lines.items()},
        "min_confidence": min((float(lane.confidence) for lane in result.detections), default=math.nan),
        **{name: getattr(result.topology, name) for name in ("loa", "lcr", "se_px2")},
        "crossing": int(result.crossing),
        "latency_ms": 1000 * answer.latency_s,
    }
    if road:
        row |= {"state": road.state.name.lower(), "reason": road.reason, "lane_change": int(road.lane_change)}
    if road and road.ego:
        row |= {name: float(getattr(road.ego, name)) for name in (*EGO_MEASURES, *EGO_DOUBTS)}
        row |= {"pitch_rad": float(road.pitch_rad), "pitch_std_rad": float(road.pitch_std_rad)}
        row |= {"departure": int(road.ego.departure)}
    return row


def as_cells(row: FrameRow) -> FrameRow:
    """With numbers as they are written."""
    numbers = {column: value for column, value in row.items() if isinstance(value, float)}
    return row | {column: "" if math.isnan(value) else f"{value:.6g}" for column, value in numbers.items()}


def read_rows(path: Path) -> Iterator[FrameRow]:
    """The rows of a table that any release wrote."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            for cells in csv.DictReader(file):
                given = {column: cells[column] for column in COLUMNS if (cells.get(column) or "").strip()}
                row: FrameRow = {column: _READERS.get(column, float)(text) for column, text in given.items()}
                if row and (row.get("frame", -1) < 0 or "stamp_ns" not in row):
                    raise ValueError("a row lacks its frame or its stamp_ns")
                if not all(math.isfinite(value) for value in row.values() if isinstance(value, float)):
                    raise ValueError("a number is not finite")
                if row:
                    yield row
    except (OSError, ValueError, csv.Error) as error:
        raise TpdnetError(f"{path.name}: {getattr(error, 'strerror', error)}") from error
