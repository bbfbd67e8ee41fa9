"""What `cabin-monitor doctor` finds out by listening to the topics that other drivers publish."""

import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from cabin_monitor.ros.runtime import (
    message_class,
    qos,
    ros_runtime,
)  # First: it explains a missing ROS.

# isort: split
from rclpy.node import Node
from rclpy.qos import QoSCompatibility, qos_check_compatible

from cabin_monitor.core.samples import CanFrame, Frame
from cabin_monitor.core.stamps import seconds
from cabin_monitor.graph import topics
from cabin_monitor.graph.checks import Finding
from cabin_monitor.graph.rig import Rig
from cabin_monitor.graph.specs import Mode, StageSpec, Topic
from cabin_monitor.graph.table import graph_table
from cabin_monitor.replay.codec import Codec, DamagedMessageError, header_stamp
from cabin_monitor.ros.exposure import exposure, publisher_pid

_LEAST_CAMERA_HZ = 2
_MOST_OFFSET_S = 1
_DISCOVERY_S = 7  # Two of Fast DDS's announcements.


def check_topics(rig: Rig, duration_s: float) -> tuple[list[Finding], list[CanFrame]]:
    table = graph_table(rig, Mode.LIVE)
    ours = {topic.name: topic for spec in table for topic in spec.outputs}
    inputs = (topic for spec in table if isinstance(spec, StageSpec) for topic in spec.inputs)
    foreign = {
        t.name: t for t in inputs if t.name not in ours and t.name != topics.ACKNOWLEDGEMENTS
    }
    offsets: dict[str, list[float]] = {name: [] for name in foreign}
    frames: list[Any] = []
    codec = Codec()

    def hear(topic: Topic, data: bytes) -> None:
        offsets[topic.name].append(seconds(time.time_ns() - header_stamp(data)))
        if topic.kind is CanFrame:
            with suppress(DamagedMessageError):
                frames.append(codec.decode(data, str(topic.message_type), CanFrame))

    with ros_runtime(rig) as runtime:
        node = Node("doctor")
        runtime.add(node)
        for topic in foreign.values():
            if kind := message_class(topic.message_type):
                node.create_subscription(
                    kind, topic.name, partial(hear, topic), qos(100, reliable=False), raw=True
                )
        end = time.monotonic() + _DISCOVERY_S
        runtime.spin_until(
            lambda: all(map(node.count_publishers, foreign)) or time.monotonic() > end
        )
        for heard in offsets.values():
            heard.clear()
        end = time.monotonic() + duration_s
        runtime.spin_until(lambda: time.monotonic() > end)
        findings = [
            Finding(name, _starvation(node, t, offsets[name], duration_s))
            for name, t in foreign.items()
        ]
        findings += [found for name in (*foreign, *ours) for found in _qos_mismatches(node, name)]
        for topic in foreign.values():
            if topic.kind is Frame:
                findings += [
                    Finding(
                        f"driver {driver.node_name}", exposure(publisher_pid(driver.endpoint_gid))
                    )
                    for driver in node.get_publishers_info_by_topic(topic.name)
                ]
    return findings, frames


def _starvation(node: Node, topic: Topic, offsets_s: list[float], duration_s: float) -> str:
    types = {publisher.topic_type for publisher in node.get_publishers_info_by_topic(topic.name)}
    if message_class(topic.message_type) is None:
        return f"the package of {topic.message_type} is not installed"
    if not types:
        return "starved: nobody publishes it"
    if topic.message_type not in types:
        return f"starved: it is {types.pop()}, and the rig expects {topic.message_type}"
    if not offsets_s:
        return f"starved: it has a publisher, but nothing came in {duration_s:g} s"
    if topic.kind is Frame and (rate_hz := len(offsets_s) / duration_s) < _LEAST_CAMERA_HZ:
        return f"starved: {rate_hz:.1f} frames a second; for raw images, use config/fastdds.xml"
    if abs(offset_s := min(offsets_s)) > _MOST_OFFSET_S + seconds(topic.lateness):
        side = "behind" if offset_s > 0 else "ahead of"
        return f"its stamps are {abs(offset_s):.1f} s {side} this host's clock"
    return ""


def _qos_mismatches(node: Node, topic: str) -> Iterator[Finding]:
    for publisher in node.get_publishers_info_by_topic(topic):
        for subscriber in node.get_subscriptions_info_by_topic(topic):
            verdict, reason = qos_check_compatible(publisher.qos_profile, subscriber.qos_profile)
            if verdict == QoSCompatibility.ERROR:
                cause = reason.removeprefix("ERROR: ").partition(";")[0]
                yield Finding(
                    topic,
                    f"QoS mismatch: {subscriber.node_name} gets nothing from "
                    f"{publisher.node_name} ({cause})",
                )
