"""One stage as one rclpy node."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.samples import Frame, Sample
from cabin_monitor.graph.table import StageSpec, Topic
from cabin_monitor.replay.codec import Codec, DamagedMessageError, header_stamp
from cabin_monitor.ros.frame_worker import FrameWorker
from cabin_monitor.ros.runtime import message_class, qos

QUEUE_DEPTH = 200
_SENSOR_DEPTH = 1000
_COMPLAIN_EVERY_S = 10


class StageNode(Node):
    def __init__(self, spec: StageSpec, codec: Codec, rig_path: str, sensors: set[str]) -> None:
        super().__init__(spec.name)
        self.spec = spec
        self.followers: list[StageNode] = []  # They take its pixels, within this process.
        self._codec = codec
        self._runner = spec.runner()
        self._damaged: Counter[str] = Counter()
        self._worker: FrameWorker | None = None
        self._losses = ""
        fixed = ParameterDescriptor(read_only=True, description="Set in the rig file.")
        for name, value in (("rig", rig_path), *_flattened(spec.settings.model_dump(mode="json"))):
            self.declare_parameter(name, value, fixed, ignore_override=True)
        self._outputs = {
            topic: self.create_publisher(message_class(topic.message_type), topic.name, QUEUE_DEPTH)
            for topic in spec.outputs
            if topic.message_type
        }
        for topic in spec.inputs:
            if topic.message_type:
                self._subscribe(topic, topic.message_type, from_sensor=topic.name in sensors)

    def follow_clock(self) -> None:
        # Under sim time, zero means that no /clock has come yet.
        if self.spec.tick_period and (now := self.get_clock().now().nanoseconds):
            self._emit(self._runner.advance(now))

    def push(self, topic: str, sample: Sample) -> None:
        self._emit(self._runner.push(topic, sample))

    def finish(self) -> None:
        if self._worker:
            self._worker.stop()
        self._emit(self._runner.finish())

    def report_losses(self) -> None:
        counts = {
            "frames skipped to keep up": self._worker.skipped if self._worker else 0,
            "samples late": self._runner.late.total(),
            "samples dropped as out of order or off the clock": self._runner.dropped.total(),
            "messages damaged": self._damaged.total(),
        }
        losses = ", ".join(f"{count} {what}" for what, count in counts.items() if count)
        if losses != self._losses:
            self._losses = losses
            self.get_logger().warning(f"so far: {losses}")

    def _subscribe(self, topic: Topic, message_type: str, *, from_sensor: bool) -> None:
        callback: Callable[[bytes], None] = partial(self._receive, topic, message_type)
        depth = _SENSOR_DEPTH if from_sensor else QUEUE_DEPTH
        if topic.kind is Frame:
            self._worker = FrameWorker(callback)
            callback, depth = self._worker.offer, 5
        profile = qos(depth, reliable=not from_sensor)
        self.create_subscription(
            message_class(message_type), topic.name, callback, profile, raw=True
        )

    def _receive(self, topic: Topic, message_type: str, data: bytes) -> None:
        try:
            sample = self._codec.decode(data, message_type, topic.kind)
        except DamagedMessageError:
            self._damaged[topic.name] += 1
            return
        except InputError as error:  # An image encoding that we do not know.
            self.get_logger().error(
                f"{topic.name}: {error}", throttle_duration_sec=_COMPLAIN_EVERY_S
            )
            sample = Frame(header_stamp(data), None)
        self.follow_clock()
        self.push(topic.name, sample)

    def _emit(self, outputs: Iterable[Sample]) -> None:
        for sample in outputs:
            topic = self.spec.topic_of(sample)
            if topic.message_type:
                self._outputs[topic].publish(self._codec.encode(sample, topic.message_type))
                continue
            for follower in self.followers:
                try:
                    follower.push(topic.name, sample)
                except Exception as error:  # No image goes out, and monitoring goes on.
                    follower.get_logger().error(
                        repr(error), throttle_duration_sec=_COMPLAIN_EVERY_S
                    )


def _flattened(settings: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        elif value is not None:
            yield prefix + key, value
