"""What every node of the graph has: its topics, its read-only settings, its health."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.duration import Duration
from rclpy.node import Node

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.samples import CanFrame, Frame, Sample
from cabin_monitor.core.shedding import Governor
from cabin_monitor.graph import topics
from cabin_monitor.graph.rig import Rig
from cabin_monitor.graph.specs import NodeSpec, Topic
from cabin_monitor.replay.codec import Codec, DamagedMessageError, header_stamp
from cabin_monitor.ros.health import Health, TopicHealth
from cabin_monitor.ros.runtime import message_class, qos

STATE_DEADLINE_S = 3
_DEPTH, _SENSOR_DEPTH, _IMAGE_DEPTH = 200, 1000, 5
_COMPLAIN_EVERY_S = 10


class Surroundings(NamedTuple):
    rig: Rig
    rig_path: str
    codec: Codec
    local_topics: set[str]  # Those that reach their readers in this process without DDS.
    governor: Governor


class GraphNode(Node):
    def __init__(self, spec: NodeSpec, around: Surroundings) -> None:
        super().__init__(spec.name)
        self.spec, self.codec = spec, around.codec
        self.readers: dict[str, list[GraphNode]] = {}  # Of its local outputs.
        self.inputs = {topic.name: TopicHealth() for topic in spec.inputs}
        self.damaged: Counter[str] = Counter()
        fixed = ParameterDescriptor(read_only=True, description="Set in the rig file.")
        for name, value in (
            ("rig", around.rig_path),
            *_flattened(spec.settings.model_dump(mode="json")),
        ):
            self.declare_parameter(name, value, fixed, ignore_override=True)
        self._publishers_by_topic = {
            topic.name: self._publisher(topic)
            for topic in spec.outputs
            if topic.name not in around.local_topics
        }
        self._around = around
        self._batches: dict[Topic, list[bytes]] = {}  # Thousands a second are cheaper in a row.
        self._sim_time = self.get_parameter("use_sim_time").value  # Otherwise it is the wall clock.

    def connect(self) -> None:
        """Starts listening; called once every node of the process exists."""
        foreign = self._around.rig.input_topics()
        for topic in self.spec.inputs:
            if topic.name not in self._around.local_topics and (
                kind := message_class(topic.message_type)
            ):
                # Other people's drivers may publish best effort.
                sensor = topic.name in foreign or not topic.name.startswith("/cabin/")
                depth = _IMAGE_DEPTH if topic.kind is Frame else _SENSOR_DEPTH if sensor else _DEPTH
                name, profile = topics.in_namespace(topic.name), qos(depth, reliable=not sensor)
                heard: Callable[[bytes], None] = partial(self._arrived, topic)
                if topic.kind is CanFrame:
                    heard = self._batches.setdefault(topic, []).append
                self.create_subscription(kind, name, heard, profile, raw=True)

    def take(self, topic: Topic, sample: Callable[[], Sample | None]) -> None:
        """Handles one input. `sample` decodes it, so a frame that is skipped costs nothing."""
        raise NotImplementedError

    def step(self) -> None:
        """Called often, on the executor's thread."""
        for topic, batch in self._batches.items():
            for data in batch:
                self._arrived(topic, data)
            batch.clear()

    def finish(self) -> None:
        """Called once, before the process ends."""

    def health(self) -> Iterator[Health]:
        return iter(())

    def now(self) -> int:
        """Zero under sim time until /clock comes."""
        return int(self.get_clock().now().nanoseconds) if self._sim_time else time.time_ns()

    def is_heard(self) -> bool:
        return any(one.get_subscription_count() for one in self._publishers_by_topic.values())

    def emit(self, sample: Sample) -> None:
        topic = self.spec.topic_of(sample)
        if publisher := self._publishers_by_topic.get(topic.name):
            publisher.publish(self.codec.encode(sample, str(topic.message_type)))
        for reader in self.readers.get(topic.name, ()):
            reader.inputs[topic.name].heard(sample.stamp, self.now)
            try:
                reader.take(topic, lambda: sample)
            except Exception as error:  # A fault in masking, say, must not stop monitoring.
                reader.get_logger().error(repr(error), throttle_duration_sec=_COMPLAIN_EVERY_S)

    def _publisher(self, topic: Topic) -> Any:
        if (kind := message_class(topic.message_type)) is None:
            return None
        profile = qos(_DEPTH, reliable=True)
        if topic.name == topics.STATE:  # A subscriber can ask DDS to tell it of a dead alert node.
            profile.deadline = Duration(seconds=STATE_DEADLINE_S)
        return self.create_publisher(kind, topics.in_namespace(topic.name), profile)

    def _arrived(self, topic: Topic, data: bytes) -> None:
        self.inputs[topic.name].heard(header_stamp(data), self.now)
        self.take(topic, partial(self._decoded, topic, data))

    def _decoded(self, topic: Topic, data: bytes) -> Sample | None:
        try:
            return self.codec.decode(data, str(topic.message_type), topic.kind)
        except DamagedMessageError:
            self.damaged[topic.name] += 1
            return None
        except InputError as error:  # An image encoding that we do not know.
            self.get_logger().error(
                f"{topic.name}: {error}", throttle_duration_sec=_COMPLAIN_EVERY_S
            )
            return Frame(header_stamp(data), None)


def _flattened(settings: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        elif isinstance(value, list):
            yield prefix + key, str(value)  # ROS has no type for a mixed or an empty list.
        elif value is not None:
            yield prefix + key, value
