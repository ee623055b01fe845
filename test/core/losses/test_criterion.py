import numpy as np
import pytest
import torch

from tpdnet_core import Lane, LaneType
from tpdnet_core.config import LossConfig
from tpdnet_core.config_files import load_config
from tpdnet_core.inference.preprocess import View
from tpdnet_core.losses.assignment import assign
from tpdnet_core.losses.criterion import Criterion
from tpdnet_core.model.head import Candidates
from tpdnet_core.model.priors import Lines
from tpdnet_core.model.tpdnet import Output, TPDNet
from tpdnet_core.training.batches import Example, collate
from tpdnet_core.training.targets import encode

ASPECT = 319 / 799


def batch_of(*bottoms, partial=False, size=(320, 800)):
    """One image for each list of lanes, which are given by their x on the bottom row."""
    examples = []
    for xs in bottoms:
        lanes = [Lane(np.array([[x, 319.0], [0.9 * 400 + 0.1 * x, 120]]), type=LaneType.DASHED) for x in xs]
        image = np.random.default_rng(0).integers(0, 256, (*size, 3), dtype=np.uint8)
        examples.append(
            Example(
                image,
                encode(lanes, View(800, 320), ASPECT),
                partial,
                "frame",
                True,
                (0.5, 0.7, 0),
                (True,) * 3,
            )
        )
    return collate(examples)


def candidates_on(bottoms, margins):
    truth = batch_of(bottoms).truth
    margins = torch.tensor([margins], dtype=torch.float32, requires_grad=True)
    logits = torch.stack([torch.zeros_like(margins), margins], dim=-1)
    features = torch.zeros(1, len(bottoms), 4)
    xs = Lines(*truth.lines).xs(torch.linspace(0, 1, 72), ASPECT)
    return Candidates(logits, logits, truth.lines, xs, features, features), margins


def terms_of(candidates, truth, **settings):
    return Criterion(LossConfig(**settings), ASPECT)(Output([candidates], torch.zeros(1, 2, 40, 100)), truth)


def matched(candidates, truth, by_iou):
    matches = assign(candidates, truth, 30 / 799 * truth.labelled, ASPECT, by_iou)
    return [
        sorted(lane[used].tolist()) for lane, used in zip(matches.candidate[0], matches.used[0], strict=True)
    ]


@pytest.mark.parametrize("by_iou", [False, True])
def test_k_grows_with_the_number_of_good_candidates(by_iou):
    candidates, _ = candidates_on([99, 100, 101, 102, 400, 640], [0] * 6)
    first, second = matched(candidates, batch_of([100.4, 700]).truth, by_iou)
    assert (first, second) == ([0, 1, 2], [5])


@pytest.mark.parametrize("by_iou", [False, True])
def test_a_candidate_claimed_twice_goes_to_the_cheaper_lane(by_iou):
    candidates, _ = candidates_on([10, 20, 30, 690], [0] * 4)
    assert matched(candidates, batch_of([640, 700]).truth, by_iou) == [[], [3]]


def test_perfect_predictions_cost_nothing():
    bottoms = [-200, 100, 300, 500, 700, 1000]
    candidates, _ = candidates_on(bottoms, [30] * 6)
    terms = terms_of(candidates, batch_of(bottoms).truth)
    del terms["segmentation"]
    assert {name: term.item() for name, term in terms.items()} == pytest.approx(
        dict.fromkeys(terms, 0), abs=1e-4
    )


@pytest.mark.parametrize("partial", [False, True])
def test_partial_labels_do_not_teach_that_outer_lines_are_background(partial):
    candidates, margins = candidates_on([-400, 150, 400, 650, 1200], [0] * 5)
    truth = batch_of([150, 650], partial=partial).truth
    terms_of(candidates, truth)["classification"].sum().backward()
    outer = 0 if partial else 1
    assert margins.grad.sign().tolist() == [[outer, -1, 1, -1, outer]]
    assert truth.mask_known[0, 35, 50]
    assert bool(truth.mask_known[0, 25, 3]) is not partial


@pytest.mark.parametrize("preset", ["resnet18", "resnet34", "resnet101", "small"])
def test_each_preset_takes_a_step_that_moves_every_part(preset):
    torch.manual_seed(0)
    config = load_config([preset])
    model = TPDNet(config.model)
    size = (config.model.input_height, config.model.input_width)
    batch = batch_of([-600, -300, 0, 250, 550, 800, 1100, 1400], size=size)
    assert batch.truth.present.sum() == 8
    sum(
        Criterion(config.loss, config.model.aspect)(model(batch.images), batch.truth).values()
    ).sum().backward()
    before = {name: parameter.clone() for name, parameter in model.named_parameters()}
    torch.optim.AdamW(model.parameters(), config.train.learning_rate, weight_decay=0, fused=True).step()
    assert [
        name for name, p in model.named_parameters() if p.equal(before[name]) or not p.isfinite().all()
    ] == []


@pytest.mark.parametrize("order", ["labelled", "literal"])
@pytest.mark.parametrize("partial", [False, True])
def test_a_batch_without_lanes_has_finite_gradients(order, partial):
    config = load_config(
        ["small"], ["model.input_width=128", "model.input_height=64", f"loss.order_pairs={order}"]
    )
    model, batch = TPDNet(config.model), batch_of([], [], partial=partial, size=(64, 128))
    loss = sum(Criterion(config.loss, config.model.aspect)(model(batch.images), batch.truth).values()).sum()
    loss.backward()
    assert loss.isfinite()
    assert all(parameter.grad.isfinite().all() for parameter in model.parameters())


def test_the_papers_three_parts_switch_off():
    off = ["model.reasoner=false", "loss.topology=0", "loss.orthogonality=0"]
    for overrides, active in (([], True), (off, False)):
        config = load_config(["small"], ["model.input_width=128", "model.input_height=64", *overrides])
        model, batch = TPDNet(config.model), batch_of([200, 600], size=(64, 128))
        terms = Criterion(config.loss, config.model.aspect)(model(batch.images), batch.truth)
        assert any("reasoner" in name for name in model.state_dict()) is active
        assert [bool(terms[name] > 0) for name in ("topology", "orthogonality")] == [active, active]


def test_iou_confidence_pulls_every_candidate_toward_its_overlap():
    bottoms = [150, 150, 150, 150, 150, 165, 400]
    first, _ = candidates_on(bottoms, [0] * 7)
    later, margins = candidates_on(bottoms, [0] * 7)
    criterion = Criterion(LossConfig(iou_confidence=True, classification=2), ASPECT)
    output = Output([first, later], torch.zeros(1, 2, 40, 100))
    criterion(output, batch_of([150]).truth)["classification"].sum().backward()
    targets = 0.5 - 7 * margins.grad[0]
    assert targets.tolist() == pytest.approx([1] * 5 + [(30 - 8.3) / (30 + 8.3), 0], abs=0.01)
