"""A dataclass field that states its meaning and range once, for Python, the commands and the node."""

from dataclasses import field, fields
from typing import Any

from tpdnet_core.errors import TpdnetError

Limits = tuple[float, float]


def setting(default: Any, description: str, limits: Limits | None = None, *, live: bool = False) -> Any:
    """The node lets a `live` setting change at any time, and the others only while it is unconfigured."""
    shown = f"{description}. Range: {limits[0]:g} to {limits[1]:g}." if limits else f"{description}."
    facts = {"description": description, "limits": limits, "live": live}
    return field(default=default, metadata={"help": shown, "setting": facts})


def check_limits(settings: Any) -> None:
    """Raise TpdnetError for the first field of a dataclass of settings that is out of its range."""
    for each in fields(settings):
        limits, value = each.metadata["setting"]["limits"], getattr(settings, each.name)
        if limits and not limits[0] <= value <= limits[1]:
            raise TpdnetError(f"{each.name} is {value}, but must be from {limits[0]} to {limits[1]}")
