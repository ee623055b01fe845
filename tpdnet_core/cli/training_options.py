"""The options that `train` and `ablate` share."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from tpdnet_core.cli.label_options import LabelOptions
from tpdnet_core.errors import TpdnetError

if TYPE_CHECKING:
    from tpdnet_core.config import Config
    from tpdnet_core.model.weights import Weights
    from tpdnet_core.training.sources import Sources


@dataclass(frozen=True, kw_only=True)
class TrainingOptions(LabelOptions):
    """What to train, and on what."""

    data: tuple[Path, ...]
    """Labelled folders, in any known layout."""
    out: Path
    """A new folder for the weights, the checkpoint and the curves."""
    config: tuple[str, ...] = ()
    """Presets and YAML files; later ones win. Presets: small (the default), resnet18, resnet34, resnet101,
    culane, tusimple, curvelanes."""
    set: tuple[str, ...] = ()
    """Single settings, such as train.seed=1 model.reasoner=false."""
    weights: str | None = None
    """Fine-tune these weights: a file, or 'shipped'. Without it the backbone starts from ImageNet."""
    imagenet: Path | None = None
    """A safetensors file of the backbone's ImageNet weights, instead of downloading them."""
    steps: int | None = None
    """The length of the run. Default: the config's."""
    mix: tuple[float, ...] = ()
    """How often to draw from each data folder. Default: by their sizes."""
    val: tuple[Path, ...] = ()
    """Folders to validate on. Default: a part of each data folder, which is then not trained on."""
    resume: bool = False
    """Continue the run in --out, with its own settings. Give its data as before."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    """auto: CUDA where it works."""
    graphs: bool = True
    """On a single GPU, replay each step as a CUDA graph. Switch it off if recording one fails."""
    workers: int | None = None
    """Loader processes. Default: none on a CPU, up to 16 for each GPU."""

    def start(self) -> "Weights | Path | None":
        from tpdnet_core.model.weights import Weights

        if self.weights and self.imagenet:
            raise TpdnetError("give either --weights or --imagenet")
        return Weights.read(self.weights) if self.weights else self.imagenet

    def settings(self, start: "Weights | Path | None", overrides: Sequence[str] = ()) -> "Config":
        from tpdnet_core.config_files import fine_tuning_settings, load_config, plain

        overrides = [*self.set, *([] if self.steps is None else [f"train.steps={self.steps}"]), *overrides]
        if any(text.startswith("decode.confidence=") for text in overrides) and not self.resume:
            overrides.insert(0, "train.choose_confidence=false")
        if self.resume:
            from tpdnet_core.training.run_folder import CHECKPOINT, stored_config

            if (self.out / CHECKPOINT).exists():  # a release's defaults may not be the run's
                return load_config(self.config, overrides, [plain(stored_config(self.out / CHECKPOINT))])
        if start is None or isinstance(start, Path):
            return load_config(self.config or ["small"], overrides)
        return load_config(self.config, overrides, fine_tuning_settings(start.config))

    def sources(self, config: "Config") -> "Sources":
        from tpdnet_core.training.run_folder import CHECKPOINT, stored_partial
        from tpdnet_core.training.sources import Sources

        drop = config.train.drop_near_duplicates
        checkpoint = self.out / CHECKPOINT
        began = stored_partial(checkpoint) if self.resume and checkpoint.exists() else None
        return Sources.open(
            self.data, self.mix, self.val, hints=self.hints(), drop_duplicates=drop, began_partial=began
        )
