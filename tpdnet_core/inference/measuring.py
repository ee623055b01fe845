"""The pipeline's second stage: from a frame's detections to tracked lanes and the road in metres."""

from collections.abc import Callable
from dataclasses import dataclass, field

from tpdnet_core.inference.camera_watch import CameraHealth, CameraWatch
from tpdnet_core.inference.detecting import DetectedFrame
from tpdnet_core.inference.pipeline_config import PipelineConfig
from tpdnet_core.lane import Lane
from tpdnet_core.metrics.crossing import lanes_cross
from tpdnet_core.metrics.topology import TopologyCounts, topology_counts
from tpdnet_core.road.estimator import Circumstances, RoadEstimator
from tpdnet_core.road.result import Road
from tpdnet_core.tracking.positions import with_positions
from tpdnet_core.tracking.tracker import LaneTracker


@dataclass(frozen=True, eq=False)
class FrameResult:
    """What the pipeline makes of one image."""

    width: int
    height: int
    detections: list[Lane]
    """As the detector gave them."""
    lanes: list[Lane]
    """Tracked, left to right."""
    topology: TopologyCounts
    """Of the detections, so that tracking hides no fault."""
    road: Road | None
    """None without a usable calibration and mounting."""
    no_road_reason: str
    """Empty where there is a road."""
    crossing: bool = False
    """Two detections pass through each other. A fork or merge does not count."""
    time_s: float = 0.0
    """Since the last restart: the first frame, a reset, a new image size, or a jump of the stamps."""
    camera_health: CameraHealth = field(default_factory=CameraHealth)
    images: str = ""
    """Whether the images are taken as raw or rectified, and why. Empty without a CameraInfo."""


class MeasuringStage:
    """Tracks and measures one camera's detections, in their order."""

    def __init__(self, config: PipelineConfig) -> None:
        self._config = config
        self._tracker = LaneTracker(config.smoothing_s, config.max_gap_s)
        self._estimator = RoadEstimator(config)
        self._watch = CameraWatch()

    def measure(self, frame: DetectedFrame, on_lanes: Callable[[list[Lane]], None] | None) -> FrameResult:
        """`on_lanes` gets the result's `lanes` ahead of the topology and the metres."""
        height, width = frame.image.shape[:2]
        lanes = self._track(frame)
        if on_lanes:
            on_lanes(lanes)
        topology = topology_counts(frame.lanes, width, height)
        health = self._watch.update(frame.image, frame.step_s, bool(frame.lanes), frame.calibration.motion)
        return FrameResult(
            width=width,
            height=height,
            detections=frame.lanes,
            lanes=lanes,
            topology=topology,
            road=self._road(frame, lanes, health),
            no_road_reason=frame.calibration.no_road_reason,
            crossing=topology.ordered_pairs < topology.pairs and lanes_cross(frame.lanes, width),
            time_s=frame.time_s,
            camera_health=health,
            images=frame.calibration.images,
        )

    def _track(self, frame: DetectedFrame) -> list[Lane]:
        height, width = frame.image.shape[:2]
        if not self._config.tracking:
            return with_positions(frame.lanes, frame.calibration.centre_slope)
        if frame.restarted:
            self._tracker.reset()
        return self._tracker.update(frame.lanes, frame.step_s, width, height, frame.calibration.centre_slope)

    def _road(self, frame: DetectedFrame, lanes: list[Lane], health: CameraHealth) -> Road | None:
        given = frame.calibration
        if frame.restarted or not self._config.tracking:
            self._estimator.reset()
        if given.camera is None or given.no_road_reason:
            self._estimator.reset()
            return None
        fault = health.fault.value if health.is_certain and self._config.tracking else ""
        now = Circumstances(frame.step_s, given.motion, health.is_moving, fault)
        # The estimator is a filter itself, which the tracker's smoothing would only make lag.
        lanes = self._tracker.unsmoothed(lanes) if self._config.tracking else lanes
        return self._estimator.update(lanes, given.camera, given.mounting, now)
