"""The model that a run starts from: ImageNet's backbone, or trained weights."""

from pathlib import Path

from tpdnet_core.config import Backbone, ModelConfig
from tpdnet_core.errors import TpdnetError
from tpdnet_core.inference.runtimes.network import load_tensors, tensors_of
from tpdnet_core.model.tpdnet import DETAIL_PARTS, TPDNet
from tpdnet_core.model.weights import Weights, opened_tensors

IMAGENET: dict[Backbone, str] = {
    "resnet18": "timm/resnet18.tv_in1k",
    "resnet34": "timm/resnet34.tv_in1k",
    "resnet101": "timm/resnet101.tv_in1k",
    "mobilenetv4": "timm/mobilenetv4_conv_small.e2400_r224_in1k",
}
"""Repositories on huggingface.co."""


def starting_model(config: ModelConfig, start: Weights | Path | None) -> TPDNet:
    """From trained weights, from a safetensors file of ImageNet weights, or (None) from the hub's."""
    model = TPDNet(config)
    if isinstance(start, Weights):
        fresh = tensors_of(model) if config.detailed and not start.config.model.detailed else {}
        added = {name: tensor for name, tensor in fresh.items() if name.startswith(DETAIL_PARTS)}
        load_tensors(model, added | start.tensors, start.source)
        return model
    path = start or _download(IMAGENET[config.backbone])
    with opened_tensors(path) as file:
        tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    trunk = model.backbone.state_dict()
    counters = {name: value.numpy() for name, value in trunk.items() if name.endswith("num_batches_tracked")}
    classifier = ("fc.", "classifier.", "conv_head.", "norm_head.", "blocks.4.")
    load_tensors(
        model.backbone, counters | {n: t for n, t in tensors.items() if not n.startswith(classifier)}, path
    )
    return model


def _download(repository: str) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(repository, "model.safetensors"))
    except Exception as error:  # the hub's HTTP client has exception types of its own
        raise TpdnetError(
            f"could not download the ImageNet weights {repository} ({type(error).__name__}); "
            "get its model.safetensors another way, and pass it as --imagenet FILE"
        ) from None
