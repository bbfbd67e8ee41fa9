"""Runs the live graph without `ros2 launch`, and listens to all that it puts out."""

import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from cabin_monitor.ros.runtime import (
    message_class,
    qos,
    ros_runtime,
)  # First: it explains a missing ROS.

# isort: split
from rclpy.node import Node

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.samples import Sample
from cabin_monitor.graph.plan import processes
from cabin_monitor.graph.rig import Rig
from cabin_monitor.graph.specs import Topic
from cabin_monitor.graph.viewers import FOXGLOVE, VIEWERS
from cabin_monitor.replay.codec import Codec, DamagedMessageError
from cabin_monitor.ros.children import Child

_CHECK_EVERY_S = 0.1
_DRAIN_S = 0.3


class Playback(NamedTuple):
    bag: Path
    rate: float
    loop: bool


def run_graph(
    rig: Rig,
    playback: Playback | None,
    topics: list[Topic],
    listen: Callable[[str, Sample], None],
    *,
    foxglove: bool,
) -> None:
    """Until Ctrl-C or the end of the bag. `listen` hears the samples on `topics`."""
    codec = Codec()

    def hear(topic: Topic, data: bytes) -> None:
        with suppress(DamagedMessageError):  # The stage that reads it counts it.
            listen(topic.name, codec.decode(data, str(topic.message_type), topic.kind))

    with ros_runtime(rig) as runtime, tempfile.TemporaryDirectory() as scratch:
        node = Node("supervisor")
        for topic in topics:
            profile = qos(200, reliable=topic.name not in rig.input_topics())
            message = message_class(str(topic.message_type))
            node.create_subscription(message, topic.name, partial(hear, topic), profile, raw=True)
        runtime.add(node)
        # A copy, so that a process that restarts cannot meet an edited file.
        rig_file = Path(scratch, "rig.yaml")
        rig_file.write_text(rig.to_yaml(), "utf-8")
        with ExitStack() as running:
            sim_time = str(playback is not None).lower()
            parameters = ["--ros-args", "-p", f"rig:={rig_file}", "-p", f"use_sim_time:={sim_time}"]
            hosts = [[name] for name in processes(rig)] + (
                [[VIEWERS, FOXGLOVE]] if foxglove else []
            )
            children = [
                Child(names[0], "cabin_monitor.ros.host", [*names, *parameters]) for names in hosts
            ]
            player = playback and _player(playback, parameters)
            for child in [*reversed(children), *([player] if player else [])]:
                running.callback(child.stop)
            checked = 0.0

            def finished() -> bool:
                nonlocal checked
                if time.monotonic() - checked < _CHECK_EVERY_S:
                    return False
                checked = time.monotonic()
                for child in children:
                    child.keep_alive()
                return player is not None and player.exit_code is not None

            runtime.spin_until(finished)
            failed = player is not None and bool(player.exit_code)
        drained = time.monotonic() + _DRAIN_S
        while time.monotonic() < drained:
            runtime.spin_once()
    if failed:
        raise InputError("playback stopped before the end of the bag")


def _player(playback: Playback, parameters: list[str]) -> Child:
    options = [f"--rate={playback.rate}", *(["--loop"] if playback.loop else [])]
    return Child(
        "player", "cabin_monitor.ros.player", [str(playback.bag.absolute()), *options, *parameters]
    )
