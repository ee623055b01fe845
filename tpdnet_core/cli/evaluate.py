"""`tpdnet evaluate`."""

from pathlib import Path
from typing import Literal

from tyro.conf import OmitArgPrefixes

from tpdnet_core.cli.label_options import LabelOptions
from tpdnet_core.cli.network_options import NetworkOptions
from tpdnet_core.errors import TpdnetError
from tpdnet_core.files import refuse_existing


def main(
    data: Path,
    network: OmitArgPrefixes[NetworkOptions],
    reading: OmitArgPrefixes[LabelOptions],
    split: Literal["train", "val", "test", "all"] | None = None,
    out: Path | None = None,
    sweep: bool = False,
    protocol: Literal["culane", "tusimple", "curvelanes"] | None = None,
) -> None:
    """Score a model on a labelled data set.

    Args:
        data: A folder in any supported layout.
        split: Default: test for TuSimple and CULane, val for CurveLanes. For your own data, its test split,
            or else val, which training leaves out. `all` is train and val.
        out: A new folder for scores.json and, for a benchmark, the submission files.
        sweep: Also score the thresholds from 0.10 to 0.90, in the same pass.
        protocol: Default: a benchmark's own; for other data, CULane's scaled to the image.
    """
    from tpdnet_core.data.census import take_census, understood
    from tpdnet_core.data.labels import DataFolder
    from tpdnet_core.data.layouts import BENCHMARKS
    from tpdnet_core.data.leaks import count_among
    from tpdnet_core.evaluation import score_tables
    from tpdnet_core.evaluation.dataset_run import default_split, run_evaluation
    from tpdnet_core.model.weights import Weights

    if out:
        refuse_existing(out)
    folder = DataFolder(data, reading.hints())
    folder.leave_out_unchecked()
    chosen, split = bool(split), split or default_split(folder)
    labels = folder.open(split)
    carved = ", carved from train by drive" if split == "val" and folder.val_is_carved else ""
    print(f"Data: {data} ({labels.layout}), split {split}{carved}.")
    print(understood(folder, take_census(labels)), flush=True)
    if known := count_among(labels, Weights.read(network.weights).trained_on):
        found = f"these weights were trained on at least {known} of the {len(labels)} frames"
        if not chosen:
            raise TpdnetError(
                f"{data}: {found} of its {split} split; score other frames, or insist with --split"
            )
        print(f"Warning: {found}, which flatters them.")
    detector = network.detector()
    if out:
        out.mkdir(parents=True, exist_ok=True)
    result = run_evaluation(detector, labels, protocol, sweep=sweep, submission=out and out / "submission")

    if labels.left_out:
        print(f"Incomplete: {labels.left_out} frames are left out, and are not scored.")
    if labels.layout not in BENCHMARKS:
        extent = "to its far end" if labels.partial else "on"
        print(f"A prediction counts from its label's near end {extent}.")
    if labels.partial:
        print(
            f"Partial labels: {result.scores.ignored} predictions outside the labelled lines are not counted."
        )
    if result.model_labelled and not folder.hints.checked:
        print(
            f"Warning: {result.model_labelled} frames are model-labelled and unchecked; they flatter a model."
        )
    print(f"Model: {network.weights}, confidence {result.confidence:g}.")
    print(f"Runtime: {detector.runtime}; {result.fps:.1f} FPS.")
    print(score_tables.describe(result.scores))
    if sweep:
        print(f"\n{score_tables.describe_sweep(result.sweep)}")
        if split == "test":
            print("Choose a threshold on --split val: one chosen here makes this score optimistic.")
    if out:
        context = {
            "data": str(data),
            "layout": labels.layout,
            "split": split,
            "partial": labels.partial,
            "frames_left_out": labels.left_out,
            "frames_trained_on": known,
            "weights": network.weights,
            "runtime": detector.runtime,
        }
        score_tables.write_json(out / "scores.json", context | result.as_dict())
        print(f"\nWrote {out}")
