"""Starts rclpy, and moves messages as bytes: `Codec` converts them, here as in bags."""

import importlib
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

from cabin_monitor.core.errors import InputError
from cabin_monitor.graph.plan import confine_network
from cabin_monitor.graph.rig import Rig

try:
    import rclpy
    from rclpy.experimental import EventsExecutor
    from rclpy.node import Node
    from rclpy.qos import QoSProfile, ReliabilityPolicy
    from rclpy.signals import SignalHandlerOptions

    importlib.import_module("cabin_monitor_msgs.msg")
except ImportError as error:
    raise InputError(
        f"the live graph needs ROS 2 Jazzy and cabin_monitor_msgs ({error}): in a checkout run "
        "'pip install ./msg', in a ROS workspace "
        "'colcon build --base-paths src src/cabin_monitor/msg'"
    ) from error

SUPERVISOR_VARIABLE = "CABIN_MONITOR_SUPERVISOR"
_WAKE_S = 0.02


@cache
def message_class(message_type: str | None) -> Any:
    """None where its package is not installed, or the topic is no ROS topic."""
    package, _, name = (message_type or "").rpartition("/")
    try:
        return getattr(importlib.import_module(package.replace("/", ".")), name) if name else None
    except ImportError:
        return None


def qos(depth: int, *, reliable: bool) -> QoSProfile:
    """A best-effort subscription matches a publisher of either kind."""
    reliability = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
    return QoSProfile(depth=depth, reliability=reliability)


class Runtime:
    def __init__(self) -> None:
        self.stopping = threading.Event()
        self.nodes: list[Node] = []
        self._executor = EventsExecutor()
        self._supervisor = os.environ.get(SUPERVISOR_VARIABLE)

    def add(self, node: Node) -> None:
        self.nodes.append(node)
        self._executor.add_node(node)

    def spin_until(self, done: Callable[[], object], wake_s: float = _WAKE_S) -> None:
        """Calls `done` after each event, and often when there is none. Ctrl-C ends it too."""
        while not self.stopping.is_set() and not done():
            self.spin_once(wake_s)
            if self._supervisor and self._supervisor != str(os.getppid()):
                self.stopping.set()

    def spin_once(self, timeout_s: float = _WAKE_S) -> None:
        self._executor.spin_once(timeout_s)  # spin() hangs on the ROS wheels.

    def close(self) -> None:
        self._executor.shutdown()
        for node in self.nodes:
            node.destroy_node()


@contextmanager
def ros_runtime(rig: Rig, arguments: Sequence[str] = ()) -> Iterator[Runtime]:
    confine_network(rig, os.environ)
    rclpy.init(args=list(arguments), signal_handler_options=SignalHandlerOptions.NO)
    runtime = Runtime()
    # A flag, not an exception: under `ros2 launch`, Ctrl-C can come twice.
    is_main = threading.current_thread() is threading.main_thread()
    for number in (signal.SIGINT, signal.SIGTERM) if is_main else ():
        signal.signal(number, lambda *_: runtime.stopping.set())
    try:
        yield runtime
    finally:
        runtime.close()
        rclpy.try_shutdown()
