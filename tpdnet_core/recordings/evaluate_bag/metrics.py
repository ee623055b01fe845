"""The metrics of a summary: their names, meanings and directions."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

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
    "ego_right": Metric("Of the frames with labelled ego lines, the share with both within 0.3 m", HIGHER),
    "ego_wrong": Metric("Of those frames, the share with an ego line a metre off", LOWER),
    "ego_withheld": Metric("Of those frames, the share that lacks an ego line, and has none wrong", LOWER),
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
    "time_gaps": Metric("Steps between stamps in which two frames or more are missing", LOWER),
    "longest_gap_s": Metric("The longest step between stamps", LOWER),
    "frozen_frames": Metric("Frames that repeat the one before, in a lasting freeze", LOWER),
    "covered_frames": Metric("Frames in which the camera is covered", LOWER),
    "blinded_frames": Metric("Frames in which the camera is blinded", LOWER),
    "alternating_frames": Metric("Frames among which two cameras' pictures alternate", LOWER),
    "departures": Metric("Times that the lane departure flag is raised", LOWER),
    "lane_changes": Metric("Times that the vehicle's centre crosses a line", NEITHER),
}
TIMED = {
    "fps": Metric("Frames per second, from reading to results", NEITHER),
    "detector_fps": Metric("Frames per second of the detector, while the rest runs beside it", NEITHER),
    "latency_mean_ms": Metric("Mean time of the pipeline on a frame", NEITHER),
    "latency_p95_ms": Metric("95th percentile of that time", NEITHER),
}
METRICS = LABELLED | UNLABELLED | TIMED


def stored(values: Mapping[str, float | None], names: Mapping[str, Metric]) -> Values:
    """Those of `names`, in their order, as JSON holds them: six decimals, and None for NaN."""
    chosen = {name: values[name] for name in names}
    return {name: None if v is None or math.isnan(v) else round(v, 6) for name, v in chosen.items()}


def shown(value: float | None) -> str:
    """A metric's value, for people."""
    return "undefined" if value is None else str(value) if isinstance(value, int) else f"{value:.4g}"
