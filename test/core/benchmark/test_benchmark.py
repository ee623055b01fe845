import pytest

from tpdnet_core.benchmark.modules import module_costs
from tpdnet_core.cli.main import main
from tpdnet_core.config import DetectorConfig
from tpdnet_core.inference.runtimes.network import tensors_of
from tpdnet_core.model.tpdnet import TPDNet
from tpdnet_core.model.weights import Weights


def test_module_costs_add_up_and_match_resnet18s_known_size():
    costs = module_costs(Weights(DetectorConfig(), tensors_of(TPDNet(DetectorConfig().model))))
    total = costs.pop("total")
    assert costs["backbone"].parameters == 11_176_512
    assert costs["backbone"].gmac == pytest.approx(1.814 * 800 * 320 / 224**2, rel=0.005)
    assert sum(cost.gmac for cost in costs.values()) == pytest.approx(total.gmac, rel=0.005)


def test_every_runtime_gets_a_row(capsys):
    assert main(["benchmark", "--no-baselines", "--seconds", "0.01", "--size", "640", "360"]) == 0
    rows = [line.split(" | ") for line in capsys.readouterr().out.splitlines() if line.count(" / ") == 7]
    expected = ["torch on the CPU, float32", "OpenVINO on the CPU, float32", "OpenVINO on the CPU, int8"]
    assert [row[1] for row in rows[:3]] == expected
