"""A Foxglove server for machines without foxglove_bridge. It offers only masked topics."""

from collections.abc import Callable
from functools import partial

import foxglove

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.samples import Sample
from cabin_monitor.graph import topics
from cabin_monitor.graph.specs import FoxgloveSpec, Topic
from cabin_monitor.ros.graph_node import GraphNode, Surroundings
from cabin_monitor.ros.health import DIAGNOSTICS, DIAGNOSTICS_TYPE
from cabin_monitor.ros.runtime import message_class, qos


class FoxgloveNode(GraphNode):
    def __init__(self, spec: FoxgloveSpec, around: Surroundings) -> None:
        super().__init__(spec, around)
        host = "127.0.0.1" if around.rig.network == "localhost" else "0.0.0.0"
        port = around.rig.viewers.foxglove_port
        try:
            self._server = foxglove.start_server(name="cabin_monitor", host=host, port=port)
        except RuntimeError as error:
            raise InputError(f"cannot serve Foxglove on port {port}: {error}") from error
        self._types = {t.name: str(t.message_type) for t in spec.inputs} | {
            DIAGNOSTICS: DIAGNOSTICS_TYPE
        }
        self._channels = {
            name: foxglove.Channel(
                name,
                schema=foxglove.Schema(
                    name=kind, encoding="ros2msg", data=self.codec.definition(kind)
                ),
                message_encoding="cdr",
            )
            for name, kind in self._types.items()
        }
        self.get_logger().info(f"open ws://localhost:{port} in Foxglove")

    def connect(self) -> None:
        for name, kind in self._types.items():
            if message := message_class(kind):
                profile = qos(20, reliable=False)
                self.create_subscription(
                    message,
                    topics.in_namespace(name),
                    partial(self._serve, name),
                    profile,
                    raw=True,
                )

    def take(self, topic: Topic, sample: Callable[[], Sample | None]) -> None:
        """Transforms come this way where ROS has no tf2_msgs."""
        if local := sample():
            self._serve(topic.name, self.codec.encode(local, self._types[topic.name]))

    def finish(self) -> None:
        self._server.stop()

    def _serve(self, topic: str, data: bytes) -> None:
        self._channels[topic].log(data, log_time=self.now())
