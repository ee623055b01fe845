"""The lifecycle node: which parts exist in which state, and /diagnostics."""

from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from lifecycle_msgs.srv import ChangeState
from rclpy.clock import Clock, ClockType
from rclpy.exceptions import ParameterException
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn

from tpdnet_core.errors import TpdnetError
from tpdnet_ros.outputs import Outputs
from tpdnet_ros.parameters import Parameters
from tpdnet_ros.processor import LOG_PERIOD_S, FrameProcessor
from tpdnet_ros.stream import Stream

SUCCESS, FAILURE = TransitionCallbackReturn.SUCCESS, TransitionCallbackReturn.FAILURE
_TICKS_PER_S = 4
"""How often publishers and staleness are looked at. Diagnostics go out once a second, and on going stale."""


class LaneDetectorNode(LifecycleNode):
    """Configuring loads the weights and advertises the outputs; activating subscribes."""

    def __init__(self, **options: Any) -> None:
        """Raises TpdnetError for a bad parameter."""
        try:
            super().__init__("lane_detector", **options)
        except (ParameterException, RuntimeError) as error:
            raise TpdnetError(f"cannot create the node: {error}") from None
        self._outputs: Outputs | None = None
        self._processor: FrameProcessor | None = None
        self._stream: Stream | None = None
        self._settings = Parameters(self, is_configured=lambda: self._processor is not None)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._ticks, self._was_stale, self._logged = 0, False, ""
        self.create_timer(1 / _TICKS_PER_S, self._tick, clock=Clock(clock_type=ClockType.STEADY_TIME))
        self._survive_invalid_requests()

    def start(self) -> bool:
        """Configure and activate, unless `autostart` is off. False where that failed, and was logged."""
        if not self._settings.current.autostart:
            return True
        return bool(self.trigger_configure() == SUCCESS and self.trigger_activate() == SUCCESS)

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        settings = self._settings.current
        try:
            self._outputs = Outputs(self, settings.vehicle_frame)
            self._processor = FrameProcessor(settings, self._outputs, self.get_logger())
        except Exception as error:  # rclpy would swallow it.
            self.get_logger().error(str(error) if isinstance(error, TpdnetError) else repr(error))
            self._release()
            return FAILURE
        self.get_logger().info(
            f"running {settings.weights or 'the shipped weights'}: {self._processor.runtime}"
        )
        return super().on_configure(state)

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        assert self._processor is not None
        try:
            self._stream = Stream(self, self._settings, self._processor)
        except Exception as error:  # rclpy would swallow it.
            self.get_logger().error(f"cannot subscribe: {error}")
            return FAILURE
        return super().on_activate(state)

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._stop()
        return super().on_deactivate(state)

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._release()
        return SUCCESS

    on_shutdown = on_error = on_cleanup

    def destroy_node(self) -> None:
        """Stop the worker before its publishers go."""
        self._release()
        super().destroy_node()

    def _stop(self) -> None:
        if self._stream is not None and self._outputs is not None:
            self._stream.close()
            self._outputs.clear_markers()
        self._stream = None

    def _release(self) -> None:
        self._stop()
        if self._outputs is not None:
            self._outputs.close()
        self._outputs = self._processor = None

    def _tick(self) -> None:
        stale = False
        if self._stream is not None:
            self._stream.refresh()
            stale = self._stream.is_stale()
        if self._ticks % _TICKS_PER_S == 0 or stale != self._was_stale:
            self._report()
        self._ticks, self._was_stale = self._ticks + 1, stale

    def _report(self) -> None:
        if self._stream is None:
            status = DiagnosticStatus(level=DiagnosticStatus.WARN, message="the node is not active")
        else:
            status = self._stream.status()
        status.name = f"{self.get_fully_qualified_name()}: lanes"
        status.hardware_id = self.resolve_topic_name("image")
        report = DiagnosticArray(status=[status])
        report.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(report)
        if status.level != DiagnosticStatus.ERROR:
            self._logged = ""
        elif status.message != self._logged and self.get_logger().warning(
            status.message, throttle_duration_sec=LOG_PERIOD_S
        ):
            self._logged = status.message

    def _survive_invalid_requests(self) -> None:
        """rclpy raises out of the executor when a transition is requested by an id that its state lacks."""
        service = next(each for each in self.services if each.srv_type is ChangeState)
        change_state = service.callback

        def refuse_invalid(request: Any, response: Any) -> Any:
            try:
                return change_state(request, response)
            except RuntimeError:
                self.get_logger().warning(f"refused transition {request.transition.id} in this state")
                response.success = False
                return response

        service.callback = refuse_invalid
