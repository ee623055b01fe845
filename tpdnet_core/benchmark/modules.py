"""Parameters, multiply-accumulates and time of each part of the network."""

import time
from collections import Counter
from dataclasses import dataclass
from functools import partial

import torch
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from tpdnet_core.inference.runtimes.network import Network, example_input
from tpdnet_core.model.weights import Weights

_REPEATS = 5


@dataclass(frozen=True)
class ModuleCost:
    parameters: int
    gmac: float
    time_ms: float
    """In eager torch on the CPU, for one frame."""


def module_costs(weights: Weights) -> dict[str, ModuleCost]:
    """Each part over its three stages. The last entry, "total", also has the sampling and geometry."""
    network, image = Network(weights), example_input(weights)
    model = network.model
    parts: dict[str, nn.Module | None] = {
        "backbone": model.backbone,
        "FPN": model.pyramid,
        "ROIGather": model.roi_gather,
        "TPR": model.reasoner,
        "TDH": model.head,
        "total": network,
    }
    present = {name: part for name, part in parts.items() if part is not None}
    counter = FlopCounterMode(display=False)
    flops: Counter[str] = Counter()
    nanoseconds: Counter[str] = Counter()

    def mark(name: str, sign: int, *_: object) -> None:
        flops[name] += sign * counter.get_total_flops()
        nanoseconds[name] += sign * time.perf_counter_ns()

    for name, module in [*present.items(), *(("ROIGather", conv) for conv in model.roi_gather.reduce)]:
        module.register_forward_pre_hook(partial(mark, name, -1))
        module.register_forward_hook(partial(mark, name, 1))
    with counter:
        network(image)
    nanoseconds.clear()
    for _ in range(_REPEATS):
        network(image)
    return {
        name: ModuleCost(
            sum(map(torch.numel, part.parameters())), flops[name] / 2e9, nanoseconds[name] / 1e6 / _REPEATS
        )
        for name, part in present.items()
    }
