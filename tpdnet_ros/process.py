"""What every program of this package does around its work: errors, signals, memory and rclpy's context."""

import ctypes
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import rclpy
from rclpy.signals import SignalHandlerOptions

from tpdnet_core.errors import TpdnetError
from tpdnet_core.terminal import printable_error

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def exit_status(program: str, work: Callable[[], None]) -> int:
    """Do the work. An error that users are meant to read is printed as one line."""
    try:
        work()
    except (TpdnetError, OSError) as error:
        print(f"{program}: error: {printable_error(str(error))}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return 0


@contextmanager
def stop_requests() -> Iterator[threading.Event]:
    """An event that Ctrl-C, SIGTERM and SIGHUP set. Later signals are ignored, for an orderly exit."""
    stop = threading.Event()

    def ignore_signals() -> None:
        for number in _SIGNALS:
            signal.signal(number, signal.SIG_IGN)

    def request_stop(*_: object) -> None:
        ignore_signals()
        threading.Thread(target=stop.set).start()  # The interrupted code may hold the event's lock.

    for number in _SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            signal.signal(number, request_stop)
    try:
        yield stop
    finally:
        ignore_signals()


@contextmanager
def ros_context(argv: Sequence[str]) -> Iterator[None]:
    """rclpy without its signal handlers, which would end the context under a thread that is publishing."""
    _keep_freed_memory()
    try:
        rclpy.init(args=list(argv), signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise TpdnetError(" ".join(str(error).split(", at ")[0].split())) from None
    try:
        yield
    finally:
        rclpy.shutdown()


def _keep_freed_memory() -> None:
    """By default glibc returns each image's buffer to the kernel, and pays for every page of the next."""
    libc = ctypes.CDLL(None)
    libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
    libc.mallopt(_M_TRIM_THRESHOLD, 256 << 20)
