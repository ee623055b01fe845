"""Settings as ROS parameters: checked as a whole, and only then applied."""

from collections.abc import Callable
from typing import Any

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from tpdnet_core.errors import TpdnetError
from tpdnet_ros.settings import Settings

_SCHEMA = Settings.model_json_schema()["properties"]


class Parameters:
    """Declares the parameters. `current` is always valid, and any thread may read it.

    Raises TpdnetError for a bad start-up value, and for an unknown name, which ROS would ignore in silence.
    """

    def __init__(self, node: Node, is_configured: Callable[[], bool]) -> None:
        self._is_configured = is_configured
        given = node._parameter_overrides  # rclpy has no public view of those that nobody has declared.
        self.current = Settings.checked(
            {name: parameter.value for name, parameter in given.items() if not _is_rclpy_own(node, name)}
        )
        for name, value in self.current:  # The checked value, so that 2 serves for 2.0.
            node.declare_parameter(name, value, _describe(_SCHEMA[name]), ignore_override=True)
        node.add_on_set_parameters_callback(self._change)

    def _change(self, parameters: list[Parameter]) -> SetParametersResult:
        values = dict(self.current)
        changes = {p.name: p.value for p in parameters if p.name in values and p.value != values[p.name]}
        fixed = [name for name in changes if not _SCHEMA[name]["live"]]
        if fixed and self._is_configured():
            reason = f"{fixed[0]} changes only while the node is unconfigured: deactivate and clean up first"
            return SetParametersResult(successful=False, reason=reason)
        try:
            self.current = Settings.checked(values | changes)
        except TpdnetError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)


def _is_rclpy_own(node: Node, name: str) -> bool:
    """Humble lacks Jazzy's start_type_description_service, which a dumped parameter file holds."""
    return node.has_parameter(name) or name == "start_type_description_service"


def _describe(schema: dict[str, Any]) -> ParameterDescriptor:
    descriptor = ParameterDescriptor(description=schema["description"])
    if not schema["live"]:
        descriptor.additional_constraints = "Changes only while the node is unconfigured"
    if schema["type"] == "integer":
        descriptor.integer_range = [IntegerRange(from_value=schema["minimum"], to_value=schema["maximum"])]
    elif schema["type"] == "number":
        low, high = float(schema["minimum"]), float(schema["maximum"])
        descriptor.floating_point_range = [FloatingPointRange(from_value=low, to_value=high)]
    return descriptor
