import pytest
import torch
from torch.nn import functional as F

from tpdnet_core.config import ModelConfig
from tpdnet_core.model.priors import Lines, initial_priors
from tpdnet_core.model.roi_gather import RoiGather
from tpdnet_core.model.tpdnet import TPDNet


def tiny(**changes):
    torch.manual_seed(0)
    return TPDNet(ModelConfig("mobilenetv4", 128, 64, **changes)).eval()


def images(count):
    return torch.randint(0, 256, (count, 64, 128, 3), dtype=torch.uint8)


def test_priors_start_on_three_edges():
    start_y, start_x, _ = initial_priors(192).T
    assert ((start_x == 0).sum(), (start_x == 1).sum()) == (24, 24)
    bottom = start_x[(start_x > 0) & (start_x < 1)]
    torch.testing.assert_close(bottom.unique(), torch.arange(1, 37) / 37)
    assert start_y.max() == 0.5
    assert initial_priors(96).shape == (96, 3)


def test_a_line_at_45_degrees_moves_one_pixel_per_row_of_pixels():
    line = Lines(*torch.tensor([0.0, 0.1, 0.25, 1.0]).view(4, 1, 1))
    xs_px = 799 * line.xs(torch.tensor([0.0, 1.0]), ModelConfig().aspect)
    assert xs_px.diff().item() == pytest.approx(319, abs=1e-3)


def test_pooling_reads_the_map_under_the_lane_with_row_0_at_the_bottom():
    gather = RoiGather(2, samples=3, taps=3, stages=1, dropout=0)
    gather.reduce[0] = torch.nn.Identity()
    y, x = torch.meshgrid(torch.arange(5.0), torch.arange(9.0), indexing="ij")
    samples = gather.pool(
        0, torch.stack([x, y])[None], torch.tensor([[[0.25, 1.0, 3.0]]]), torch.tensor([0, 0.5, 1])
    )
    assert samples[0, :, 0].tolist() == [[2, 8, 0], [4, 2, 0]]


@pytest.mark.parametrize("kept", [192, 16])
@torch.no_grad()
def test_an_image_gives_the_same_alone_and_in_a_batch(kept):
    model, batch = tiny(kept_candidates=kept), images(3)
    torch.nn.init.normal_(model.head.to_class.weight)
    together, alone = model(batch).stages[-1], model(batch[2:]).stages[-1]
    assert together.xs.shape == (3, kept, 72)
    torch.testing.assert_close(together.xs[2], alone.xs[0], atol=1e-4, rtol=0)
    torch.testing.assert_close(together.logits[2], alone.logits[0], atol=1e-4, rtol=0)


@torch.no_grad()
def test_pruning_keeps_the_most_confident_with_their_own_samples():
    full, pruned, batch = tiny(reasoner=False), tiny(reasoner=False, kept_candidates=16), images(2)
    first, _, last = full(batch).stages
    best = first.margin.topk(16).indices
    expected = torch.take_along_dim(last.class_features, best[..., None], dim=1)
    torch.testing.assert_close(pruned(batch).stages[-1].class_features, expected, atol=1e-5, rtol=0)


@torch.no_grad()
def test_segmentation_equals_a_conv_over_the_joined_levels():
    model, batch = tiny(), images(1)
    joined = torch.cat(
        [F.interpolate(level, (8, 16), mode="bilinear") for level in model.levels(batch)], dim=1
    )
    torch.testing.assert_close(model(batch).segmentation, model.segmentation(joined), atol=1e-5, rtol=0)


@torch.no_grad()
def test_geometry_stays_float32_under_mixed_precision():
    with torch.autocast("cpu", torch.bfloat16):
        stages = tiny(offset_knots=12)(images(1)).stages
    assert {tensor.dtype for stage in stages for tensor in (stage.xs, stage.logits, *stage.lines)} == {
        torch.float32
    }
