"""The torch module that every runtime runs or converts."""

from contextlib import ExitStack
from functools import partial

import torch
from torch import Tensor, nn

from tpdnet_core.errors import TpdnetError
from tpdnet_core.model.tpdnet import TPDNet
from tpdnet_core.model.weights import Arrays, Weights


class Network(nn.Module):
    """(B, H, W, 3) uint8 BGR images to one (B, M, 4 + N) array; see `Proposals.unpack`."""

    def __init__(self, weights: Weights, half: bool = False) -> None:
        """`half` computes features in float16. Geometry stays in float32: one step of float16 is 0.4 px."""
        super().__init__()
        self.model = TPDNet(weights.config.model)
        load_tensors(self.model, weights.tensors, weights.source)
        self.eval().requires_grad_(False).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        if half:
            fold_batch_norms(self, example_input(weights))  # first, as a variance may not fit float16
            for part in (self.model.backbone, self.model.pyramid, self.model.roi_gather, self.model.reasoner):
                if part is not None:
                    part.half()

    def forward(self, images: Tensor) -> Tensor:
        levels = self.model.levels(images)
        last, framing = self.model.refine(levels)[-1], self.model.framing(levels)
        start, quality, details = last.lines.start_y, last.margin.sigmoid(), last.details
        rest = [last.type_logits.softmax(dim=-1)[..., 1], start, start + last.lines.length]
        if details is None or framing is None:
            return torch.cat([torch.stack([quality, *rest], dim=-1), last.xs], dim=-1)
        edge = details.edge.sigmoid()
        either = details.paint.sigmoid() + edge
        traits = [quality, edge / either.clamp(min=1e-6), details.yellow.sigmoid(), details.double.sigmoid()]
        columns = [
            torch.stack([either.clamp(max=1), *rest], dim=-1),
            last.xs,
            torch.stack(traits, dim=-1),
            framing[:, None].expand(-1, start.shape[1], -1),
            details.seen.sigmoid(),
            details.log_error.clamp(max=0).exp(),
        ]
        return torch.cat(columns, dim=-1)


def example_input(weights: Weights) -> Tensor:
    """One black image, as the network takes it."""
    model = weights.config.model
    return torch.zeros((1, model.input_height, model.input_width, 3), dtype=torch.uint8)


def fold_batch_norms(network: nn.Module, example: Tensor) -> None:
    """Merge each batch norm into the convolution whose output it takes when the network runs."""
    made_by: dict[Tensor, nn.Conv2d] = {}
    pairs: dict[str, tuple[nn.Conv2d, nn.BatchNorm2d]] = {}

    def note(name: str, module: nn.Module, inputs: tuple[Tensor, ...], output: Tensor) -> None:
        if isinstance(module, nn.Conv2d):
            made_by[output] = module
        elif isinstance(module, nn.BatchNorm2d) and inputs[0] in made_by:
            pairs[name] = made_by[inputs[0]], module

    with ExitStack() as hooks:
        for name, module in network.named_modules():
            hooks.enter_context(module.register_forward_hook(partial(note, name)))
        network(example)
    for name, (conv, norm) in pairs.items():
        fused = nn.utils.fuse_conv_bn_eval(conv, norm)
        conv.weight, conv.bias = fused.weight, fused.bias
        network.set_submodule(name, nn.Identity())
    network.requires_grad_(False)


def tensors_of(module: nn.Module) -> Arrays:
    return {name: tensor.cpu().numpy().copy() for name, tensor in module.state_dict().items()}


def load_tensors(module: nn.Module, tensors: Arrays, source: object) -> None:
    """Load strictly: every tensor of the module, in its shape, and no other."""
    expected = module.state_dict()
    problems = {
        "missing": [name for name in expected if name not in tensors],
        "unexpected": [name for name in tensors if name not in expected],
        "of another shape": [n for n in expected if n in tensors and tensors[n].shape != expected[n].shape],
    }
    found = [f"{len(names)} {problem} (such as {names[0]})" for problem, names in problems.items() if names]
    if found:
        raise TpdnetError(f"{source}: the tensors do not fit the model: {', '.join(found)}")
    module.load_state_dict({name: torch.tensor(tensor) for name, tensor in tensors.items()})
