"""One evaluation of a bag, from its frames to the folder of results."""

import hashlib
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from tpdnet_core import __version__
from tpdnet_core.errors import TpdnetError
from tpdnet_core.files import atomic_folder
from tpdnet_core.inference.detecting import Detector
from tpdnet_core.inference.detector import LaneDetector
from tpdnet_core.media.bag.frames import BagFrames
from tpdnet_core.media.bag.reader import stamp_ns
from tpdnet_core.media.bag.writer import BagWriter, write_bag
from tpdnet_core.media.frame import BadFrame
from tpdnet_core.messages.builder import DEFINITIONS, MessageBuilder
from tpdnet_core.model.weights import SHIPPED
from tpdnet_core.recordings.evaluate_bag import frame_table
from tpdnet_core.recordings.evaluate_bag import summary as summaries
from tpdnet_core.recordings.evaluate_bag.drive_log import baseline_log
from tpdnet_core.recordings.evaluate_bag.events import StreamEvents
from tpdnet_core.recordings.evaluate_bag.metrics import LABELLED, TIMED, UNLABELLED, stored
from tpdnet_core.recordings.evaluate_bag.report import render_report
from tpdnet_core.recordings.evaluate_bag.stamped_labels import (
    TOLERANCE_NS,
    FolderLabels,
    StampedLabels,
    TopicLabels,
)
from tpdnet_core.recordings.evaluate_bag.summary import Limit, Summary, Timing
from tpdnet_core.recordings.evaluate_bag.tally import Tally
from tpdnet_core.recordings.playback import Answer, Playback, Setup
from tpdnet_core.recordings.predict import draw_answer, video_of

NODE = "/lane_detector"
"""The topics of the bag of results lie below the node's default name."""


@dataclass(frozen=True)
class Model:
    """A detector, and what the summary says of it."""

    detect: Detector
    weights: str
    runtime: str
    confidence: float

    @classmethod
    def of(cls, detector: LaneDetector, weights: str) -> "Model":
        """`weights` is what `detector` was loaded from. A checksum tells files of one name apart."""
        path = SHIPPED if weights in ("", "shipped") else Path(weights).expanduser()
        name = f"{_text(Path(weights).name)} (SHA-256 {hashlib.sha256(path.read_bytes()).hexdigest()[:12]})"
        return cls(detector, name, detector.runtime, detector.confidence)


@dataclass(frozen=True)
class Job:
    """What to evaluate, and what to write besides the summary, the table and the report."""

    bag: Path
    topic: str | None = None
    camera_info_topic: str | None = None
    setup: Setup = field(default_factory=Setup)
    label_folder: Path | None = None
    label_topic: str | None = None
    partial: bool | None = None
    limits: Sequence[Limit] = ()
    video: bool = False
    lanes_bag: bool = False
    baseline_table: Path | None = None
    """The baseline's frames.csv, for its timelines."""


def evaluate_bag(job: Job, model: Model, out: Path, baseline: Model | Summary | None = None) -> Summary:
    """Fill the new folder `out`, whole or not at all. A second model's own results go in `out`/baseline."""
    _check(job, baseline is not None)
    with (
        atomic_folder(out) as folder,
        BagFrames(job.bag, job.topic, job.camera_info_topic, DEFINITIONS) as source,
    ):
        if isinstance(baseline, Model):
            plain = replace(job, limits=(), video=False, lanes_bag=False)
            baseline = _evaluate(source, plain, baseline, folder / summaries.BASELINE, None)
            job = replace(job, baseline_table=folder / summaries.BASELINE / frame_table.FILE_NAME)
        return _evaluate(source, job, model, folder, baseline)


def _check(job: Job, has_baseline: bool) -> None:
    """Refuse now what could only fail after the last frame, or would have no effect."""
    has_labels = job.label_folder is not None or job.label_topic is not None
    if job.label_folder is not None and job.label_topic is not None:
        raise TpdnetError("give either --labels or --label-topic")
    if job.partial is not None and not has_labels:
        raise TpdnetError("--partial needs --labels or --label-topic")
    for limit in job.limits:
        if limit.metric in LABELLED and not has_labels:
            raise TpdnetError(f"a limit on {limit.metric} needs --labels or --label-topic")
        if limit.value is None and not has_baseline:
            raise TpdnetError(f"{limit.metric}={summaries.BASELINE} needs --compare")


def _evaluate(source: BagFrames, job: Job, model: Model, folder: Path, baseline: Summary | None) -> Summary:
    folder.mkdir(parents=True, exist_ok=True)
    playback, events = Playback(source, model.detect, job.setup), StreamEvents(source.fps)
    with ExitStack() as stack:
        if labels := _open_labels(source, job):
            stack.callback(labels.close)
        table = stack.enter_context((folder / frame_table.FILE_NAME).open("w", encoding="utf-8", newline=""))
        video = stack.enter_context(video_of(source, folder / "overlay.mp4")) if job.video else None
        bag = stack.enter_context(write_bag(folder / "lanes", DEFINITIONS)) if job.lanes_bag else None
        tally, start_s = Tally(source.count or 0, table, bool(labels and labels.partial)), time.perf_counter()
        for answer in stack.enter_context(closing(playback.answers())):
            events.add(answer)
            if isinstance(answer, BadFrame):
                tally.add_bad(answer)
                continue
            tally.add(answer, labels.take(answer.frame) if labels else None)
            if video:
                video.write(draw_answer(answer), answer.frame.stamp_ns)
            if bag:
                _record(bag, answer, job.setup.vehicle.vehicle_frame)
        elapsed_s = time.perf_counter() - start_s

    if labels and not tally.counts["labelled_frames"]:
        raise TpdnetError(
            f"{job.label_folder or job.bag}: none of the {labels.unmatched} labels belongs to a frame of "
            f"{source.topic!r}: their stamps are over {TOLERANCE_NS / 1e6:g} ms off, or their pictures differ"
        )
    frames = tally.counts["frames"]
    values = tally.values() | {
        **events.values(),
        "bad_frames": playback.bad_frames,
        "lost_frames": source.lost,
        "bag_problems": len(source.problems),
        "unmatched_labels": labels.unmatched if labels else None,
        "fps": frames / elapsed_s,
    }
    settings = {"confidence": model.confidence, **asdict(job.setup.pipeline), **asdict(job.setup.vehicle)}
    earlier, no_timelines = baseline_log(job.baseline_table, tally.log)
    summary = Summary(
        release=__version__,
        bag=_text(source.path.resolve().name),
        topic=source.topic,
        camera_info_topic=source.camera_info_topic,
        labels=_text(labels.name) if labels else None,
        weights=model.weights,
        runtime=model.runtime,
        settings=settings | ({"partial": labels.partial} if labels else {}),
        frames=frames,
        metrics=stored(values, LABELLED | UNLABELLED if labels else UNLABELLED),
        warnings=[
            _text(warning)
            for warning in playback.warnings + events.warnings() + _warnings(tally, labels) + no_timelines
        ],
        timing=Timing(metrics=stored(values, TIMED)),
    )
    summary = (summary.compared_with(baseline) if baseline else summary).checked(job.limits)
    report = render_report(summary, tally.log, earlier, tally.worst.kept)
    (folder / "report.html").write_text(report, encoding="utf-8")
    (folder / summaries.FILE_NAME).write_text(summary.model_dump_json(indent=2) + "\n", encoding="utf-8")
    return summary


def _open_labels(source: BagFrames, job: Job) -> StampedLabels | None:
    if job.label_topic is not None:
        return TopicLabels(source.bag, job.label_topic, bool(job.partial))
    return FolderLabels(job.label_folder, job.partial) if job.label_folder else None


def _record(bag: BagWriter, answer: Answer, vehicle_frame: str) -> None:
    """Append the node's messages, at the time at which their image was recorded."""
    frame = answer.frame
    header = bag.header(stamp_ns(frame.header), frame.header.frame_id)  # A ROS 1 header has other fields.
    for name, message in MessageBuilder(bag.types).outputs(answer.result, header, vehicle_frame).items():
        bag.write(f"{NODE}/{name}", message, frame.recorded_ns)


def _warnings(tally: Tally, labels: StampedLabels | None) -> list[str]:
    counted = {
        "frames whose stamp is zero, tracked as if at 30 fps": tally.counts["zero_stamps"],
        "stamps that jump back, where tracking restarts": tally.counts["backward_stamps"],
        "labels that match no evaluated frame": labels.unmatched if labels else 0,
        "scored frames that are still marked as model-labelled": labels.model_labelled if labels else 0,
    }
    found = [f"{what}: {count}" for what, count in counted.items() if count]
    if labels and labels.partial:
        found.append("only the ego lane counts as labelled; if all lines are, give --partial False")
    if tally.no_road_reason:
        found.append(f"no lanes in metres: {tally.no_road_reason}")
    return found


def _text(name: str) -> str:
    """A file's name need not be valid UTF-8, but the summary must be."""
    return name.encode(errors="replace").decode()
