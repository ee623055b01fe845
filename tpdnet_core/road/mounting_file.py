"""The camera's mounting as a parameter file of the node."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import yaml

from tpdnet_core.config_files import checked, read_yaml
from tpdnet_core.errors import TpdnetError, about
from tpdnet_core.road.vehicle import Vehicle

_PARAMETERS = "ros__parameters"
_ALWAYS_WRITTEN = ("camera_height_m", "camera_pitch_deg", "camera_yaw_deg")


def mounting_text(vehicle: Vehicle, comment: str) -> str:
    """A file for any node name and namespace, with the values that are not defaults."""
    values = {name: getattr(vehicle, name) for name in _ALWAYS_WRITTEN} | _stated(vehicle)
    heading = "".join(f"# {line}\n" for line in comment.splitlines())
    return heading + yaml.safe_dump({"/**": {_PARAMETERS: values}}, sort_keys=False)


def read_mounting(path: Path, overrides: Vehicle) -> Vehicle:
    """The file's vehicle. Non-default values of `overrides` win. Other parameters are passed over."""
    found = [each for each in _parameter_sets(read_yaml(path)) if each.get("camera_height_m")]
    if len(found) != 1:
        raise TpdnetError(
            f"{path}: expected camera_height_m, other than 0, in the {_PARAMETERS} of one node, "
            "as tpdnet calibrate writes it"
        )
    known = asdict(Vehicle())
    if unknown := [
        name for name in found[0] if str(name).lower().startswith("camera_") and name not in known
    ]:
        raise TpdnetError(f"{path}: {unknown[0]} is no parameter of the mounting")
    values = {name: value for name, value in found[0].items() if name in known}
    with about(path):
        vehicle = replace(checked(Vehicle, values, _PARAMETERS), **_stated(overrides))
        vehicle.mounting()
    return vehicle


def _stated(vehicle: Vehicle) -> dict[str, Any]:
    return {name: value for name, value in asdict(vehicle).items() if value != getattr(Vehicle, name)}


def _parameter_sets(content: Any) -> list[dict[Any, Any]]:
    """Node names may be nested in their namespaces."""
    if not isinstance(content, dict):
        return []
    if isinstance(content.get(_PARAMETERS), dict):
        return [content[_PARAMETERS]]
    return [found for below in content.values() for found in _parameter_sets(below)]
