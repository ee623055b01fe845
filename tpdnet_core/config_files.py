"""Presets, YAML files and KEY=VALUE overrides, merged into a checked config."""

from collections import Counter
from collections.abc import Sequence
from functools import reduce
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import TypeAdapter, ValidationError

from tpdnet_core.config import Config, DetectorConfig
from tpdnet_core.errors import TpdnetError
from tpdnet_core.validation import explain

PRESETS = Path(__file__).parent / "presets"
MAX_CONFIG_BYTES = 65_536
MAX_YAML_VALUES = 20_000
"""With every alias written out."""

T = TypeVar("T")
Settings = dict[str, Any]


def checked(kind: type[T], settings: object, source: object) -> T:
    """Build a config dataclass from plain values. The error names `source` and each bad key."""
    try:
        return TypeAdapter(kind).validate_python(settings)
    except ValidationError as error:
        raise TpdnetError(f"{source}: {explain(error)}") from None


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
    settings: Settings | None = read_yaml(path)
    if settings is None:
        raise TpdnetError(f"{path}: holds no settings")
    checked(Config, settings, path)
    return settings


def read_yaml(path: Path) -> Any:
    """The plain values of a small file in which no key stands twice."""
    if not path.is_file():
        raise TpdnetError(f"{path}: no such file")
    if path.stat().st_size > MAX_CONFIG_BYTES:
        raise TpdnetError(f"{path}: larger than the limit of {MAX_CONFIG_BYTES} bytes for a config")
    return parse_yaml(path.read_bytes(), path, unique_keys=True)


def parse_yaml(content: bytes | str, source: object, *, unique_keys: bool = False) -> Any:
    """Plain values, or an error that names `source`. Without `unique_keys`, the last of equal keys wins."""
    try:
        _check_nodes(yaml.compose(content, yaml.SafeLoader), unique_keys)
        return yaml.safe_load(content)
    except RecursionError:
        cause = "nested too deeply"
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:  # such as month 13
        cause = " ".join(str(error).split())
    raise TpdnetError(f"{source}: not valid YAML: {cause}")


def _check_nodes(root: yaml.Node | None, unique_keys: bool) -> None:
    nodes = [root]
    for node in nodes:
        if isinstance(node, yaml.SequenceNode):
            nodes += node.value
        elif isinstance(node, yaml.MappingNode):
            nodes += chain(*node.value)
            keys = Counter(key.value for key, _ in node.value if isinstance(key, yaml.ScalarNode))
            if unique_keys and (repeated := [key for key, count in keys.items() if count > 1]):
                raise ValueError(f"the key {repeated[0]!r} stands twice")
        if len(nodes) > MAX_YAML_VALUES:
            raise ValueError(f"more than the limit of {MAX_YAML_VALUES} values, with its aliases written out")


def _override(text: str) -> Settings:
    key, equals, value = text.partition("=")
    if not equals:
        raise TpdnetError(f"{text}: expected KEY=VALUE, such as train.seed=1")
    settings = parse_yaml(value, text)
    for part in reversed(key.split(".")):
        settings = {part: settings}
    checked(Config, settings, text)
    return dict(settings)


def _merge(below: Settings, above: Settings) -> Settings:
    """Sections merge key by key; a value replaces the one below it whole."""
    return {section: below.get(section, {}) | above.get(section, {}) for section in below | above}
