"""`tpdnet export`."""

from pathlib import Path

from tpdnet_core.errors import TpdnetError
from tpdnet_core.files import refuse_existing


def main(
    out: Path,
    /,
    weights: Path | None = None,
    int8: bool = False,
    frames: tuple[Path, ...] = (),
    topic: str | None = None,
    count: int | None = None,
) -> None:
    """Prepare weights for the CPU, or write ONNX. A result that disagrees with torch is refused.

    Args:
        out: NAME.safetensors: weights that hold their OpenVINO graph, and so load without torch.
            NAME.onnx: a model for TensorRT and other runtimes.
        weights: Default: the shipped ones.
        int8: Calibrate the OpenVINO graph's convolutions to int8.
        frames: Images, folders, videos or bags to calibrate and check on. Default: rendered roads.
        topic: The image topic of the bags among them, where they have several.
        count: How many frames to take. Default: 100, and 300 for --int8.
    """
    kind = out.suffix.lower()
    if kind not in (".safetensors", ".onnx"):
        raise TpdnetError(f"{out}: the name must end in .safetensors or .onnx")
    if int8 and kind == ".onnx":
        raise TpdnetError(f"{out}: --int8 is for .safetensors; ONNX is written in float32")
    if count is None:
        count = 300 if int8 else 100
    if not 1 <= count <= 2000:
        raise TpdnetError(f"--count takes 1 to 2000, not {count}")
    refuse_existing(out)

    from tpdnet_core.export.export import export_onnx, export_openvino
    from tpdnet_core.export.sample_frames import sample_frames
    from tpdnet_core.model.weights import Weights

    original, images = Weights.read(weights), sample_frames(frames, count, topic)
    result = (
        export_onnx(original, out, images)
        if kind == ".onnx"
        else export_openvino(original, out, images, int8)
    )
    print(f"Wrote {out}: {result}")
