"""The nodes that share one process, and their /diagnostics."""

import time
from collections.abc import Sequence

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.shedding import Governor
from cabin_monitor.graph import topics
from cabin_monitor.graph.rig import Rig
from cabin_monitor.graph.specs import DeviceSpec, FoxgloveSpec, NodeSpec, RecorderSpec, StageSpec
from cabin_monitor.replay.codec import Codec
from cabin_monitor.ros.alert_node import AlertNode
from cabin_monitor.ros.device_node import DeviceNode
from cabin_monitor.ros.graph_node import GraphNode, Surroundings
from cabin_monitor.ros.health import DIAGNOSTICS, DIAGNOSTICS_TYPE, OK, Diagnostics, Health
from cabin_monitor.ros.recorder_node import RawRecorderNode, RecorderNode
from cabin_monitor.ros.runtime import Runtime, message_class
from cabin_monitor.ros.stage_node import StageNode

_STEP_EVERY_S, _ALERTS_STEP_EVERY_S = 0.02, 0.008
_LOG_AGAIN_AFTER_S = 30
_LAST_WORDS_S = 0.1  # For DDS to deliver ended alerts and the command to park.


class Process:
    def __init__(self, specs: Sequence[NodeSpec], rig: Rig, rig_path: str) -> None:
        local = {
            t.name for spec in specs for t in spec.outputs if message_class(t.message_type) is None
        }
        for topic in (
            topic
            for spec in specs
            if isinstance(spec, StageSpec | RecorderSpec)
            for topic in spec.inputs
        ):
            if topic.name not in local and message_class(topic.message_type) is None:
                raise InputError(
                    f"{topic.name} is {topic.message_type}, whose package is not installed"
                )
        self._codec = Codec()
        around = Surroundings(rig, rig_path, self._codec, local, Governor())
        self._nodes = [_node(spec, around) for spec in specs]
        for node in self._nodes:
            for name in local & {topic.name for topic in node.spec.outputs}:
                node.readers[name] = [other for other in self._nodes if name in other.inputs]
        self._diagnostics = self._nodes[-1].create_publisher(
            message_class(DIAGNOSTICS_TYPE), DIAGNOSTICS, 10
        )
        self._stepped = self._reported = time.monotonic()
        urgent = any(isinstance(node, AlertNode) for node in self._nodes)
        self._step_every_s = _ALERTS_STEP_EVERY_S if urgent else _STEP_EVERY_S
        self._logged: dict[tuple[str, str, str], float] = {}

    def run(self, runtime: Runtime) -> None:
        for node in self._nodes:
            node.connect()
            runtime.add(node)
        try:
            runtime.spin_until(self._step, self._step_every_s)
        finally:
            for node in self._nodes:
                if isinstance(node, DeviceNode):
                    node.interrupt()
            for node in self._nodes:
                node.finish()
            time.sleep(_LAST_WORDS_S)

    def _step(self) -> None:
        moment = time.monotonic()
        if moment - self._stepped >= 0.7 * self._step_every_s:
            self._stepped = moment
            for node in self._nodes:
                node.step()
        if moment - self._reported >= 1:
            self._reported = moment
            report = Diagnostics(self._nodes[-1].now(), [])
            for node in self._nodes:
                for health in node.health():
                    report.add(node.get_name(), health)
                    self._log(node, health, moment)
            self._diagnostics.publish(self._codec.encode(report, DIAGNOSTICS_TYPE))

    def _log(self, node: GraphNode, health: Health, moment: float) -> None:
        """A silent sensor is left to the alert node, which raises `degraded`."""
        key = node.get_name(), health.subject, health.message
        if health.level != OK and health.message != "silent" and moment >= self._logged.get(key, 0):
            self._logged[key] = moment + _LOG_AGAIN_AFTER_S
            node.get_logger().warning(f"{health.subject}: {health.message}")


def _node(spec: NodeSpec, around: Surroundings) -> GraphNode:
    if isinstance(spec, DeviceSpec):
        return DeviceNode(spec, around)
    if isinstance(spec, RecorderSpec):
        return (RawRecorderNode if spec.raw else RecorderNode)(spec, around)
    if isinstance(spec, FoxgloveSpec):
        from cabin_monitor.ros.foxglove_node import FoxgloveNode

        return FoxgloveNode(spec, around)
    assert isinstance(spec, StageSpec)
    raises_alerts = any(topic.name == topics.ALERTS for topic in spec.outputs)
    return (AlertNode if raises_alerts else StageNode)(spec, around)
