import pytest
import torch

from tpdnet_core.training.muon import Muon, orthogonalized


@pytest.mark.parametrize("shape", [(8, 40), (40, 8)])
def test_singular_values_come_near_one_and_directions_stay(shape):
    torch.manual_seed(0)
    matrix = torch.randn(shape) * 1e-3
    u, _, vh = torch.linalg.svd(matrix, full_matrices=False)
    values = u.T @ orthogonalized(matrix) @ vh.T
    assert ((values.diag() > 0.65) & (values.diag() < 1.25)).all()
    torch.testing.assert_close(values, values.diag().diag(), atol=1e-4, rtol=0)


def test_it_fits_a_convolution():
    torch.manual_seed(0)
    true, ours = (
        torch.nn.Conv2d(4, 6, 3, bias=False).to(memory_format=torch.channels_last) for _ in range(2)
    )
    optimizer, images = Muon([{"params": [ours.weight]}]), torch.randn(8, 4, 9, 9)
    for step in range(100):
        optimizer.param_groups[0]["lr"] = 0.05 * (1 - step / 100)
        optimizer.zero_grad()
        (ours(images) - true(images).detach()).square().mean().backward()
        optimizer.step()
    torch.testing.assert_close(ours.weight, true.weight, atol=5e-3, rtol=0)
