"""Presets, YAML files and KEY=VALUE overrides, merged into a checked config."""

from collections.abc import Sequence
from functools import reduce
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import TypeAdapter, ValidationError

from tpdnet_core.config import Config, DetectorConfig
from tpdnet_core.errors import TpdnetError

PRESETS = Path(__file__).parent / "presets"
MAX_CONFIG_BYTES = 65_536

T = TypeVar("T")
Settings = dict[str, Any]


def checked(kind: type[T], settings: object, source: object) -> T:
    """Build a config dataclass from plain values. The error names `source` and each bad key."""
    try:
        return TypeAdapter(kind).validate_python(settings)
    except ValidationError as error:
        problems = [
            ".".join(map(str, problem["loc"]))
            + ": "
            + ("unknown key" if problem["type"] == "unexpected_keyword_argument" else problem["msg"])
            for problem in error.errors()
        ]
        raise TpdnetError(f"{source}: {'; '.join(problems)}") from None


def plain(config: object) -> Settings:
    """A config as the values that JSON and YAML hold."""
    settings: Settings = TypeAdapter(type(config)).dump_python(config, mode="json")
    return settings


def load_config(names: Sequence[str], overrides: Sequence[str] = (), base: Sequence[Settings] = ()) -> Config:
    """Merge `base`, then presets or YAML files, then overrides such as `train.seed=1`. Later ones win."""
    layers = [*base, *map(read_settings, names), *map(_override, overrides)]
    return checked(Config, reduce(_merge, layers, Settings()), "the settings")


def fine_tuning_settings(trained: DetectorConfig) -> list[Settings]:
    """The base of a run from trained weights: their own config, with the recipe that suits their backbone."""
    small = read_settings("small")
    recipe = small if trained.model.backbone == small["model"]["backbone"] else {}
    return [recipe, plain(trained), read_settings("finetune")]


def read_settings(name: str) -> Settings:
    """The checked contents of a preset or of a YAML file."""
    presets = {path.stem: path for path in sorted(PRESETS.glob("*.yaml"))}
    path = presets.get(name.lower(), Path(name))
    if not path.is_file():
        raise TpdnetError(f"{name}: neither a file nor a preset ({', '.join(presets)})")
    if path.stat().st_size > MAX_CONFIG_BYTES:
        raise TpdnetError(f"{path}: larger than the limit of {MAX_CONFIG_BYTES} bytes for a config")
    settings: Settings | None = _parse(path.read_bytes(), path)
    if settings is None:
        raise TpdnetError(f"{path}: holds no settings")
    checked(Config, settings, path)
    return settings


def _override(text: str) -> Settings:
    key, equals, value = text.partition("=")
    if not equals:
        raise TpdnetError(f"{text}: expected KEY=VALUE, such as train.seed=1")
    settings = _parse(value.encode(), text)
    for part in reversed(key.split(".")):
        settings = {part: settings}
    checked(Config, settings, text)
    return dict(settings)


def _parse(content: bytes, source: object) -> Any:
    try:
        return yaml.safe_load(content)
    except (yaml.YAMLError, RecursionError) as error:
        raise TpdnetError(f"{source}: not valid YAML: {' '.join(str(error).split())}") from None


def _merge(below: Settings, above: Settings) -> Settings:
    """Sections merge key by key; a value replaces the one below it whole."""
    return {section: below.get(section, {}) | above.get(section, {}) for section in below | above}
