"""Plays a bag's sensor topics with /clock. The ROS wheels have no `ros2 bag play`."""

import argparse
import sys
import time
from pathlib import Path

from rclpy.node import Node
from rosgraph_msgs.msg import Clock

from cabin_monitor.core.errors import InputError, exit_on_bad_input
from cabin_monitor.core.stamps import SECOND, seconds
from cabin_monitor.graph import topics
from cabin_monitor.graph.rig import Rig
from cabin_monitor.graph.specs import Mode
from cabin_monitor.graph.table import graph_table
from cabin_monitor.replay.bag_reader import Bag
from cabin_monitor.replay.playback import played_topics
from cabin_monitor.replay.provenance import rig_of
from cabin_monitor.ros.arguments import parse
from cabin_monitor.ros.runtime import Runtime, message_class, ros_runtime

_CLOCK_STEP = SECOND // 40
_SETTLE_S = 0.7
_READY_WITHIN_S = 60
_RUN_OUT = SECOND // 2  # The clock runs on, so that the last frames come due.


class Player(Node):
    def __init__(self, runtime: Runtime, rig: Rig, bag: Bag, rate: float) -> None:
        super().__init__("player")
        self._stopping, self._bag, self._rate = runtime.stopping, bag, rate
        self._table = graph_table(rig, Mode.PLAYBACK)
        self._clock_out = self.create_publisher(Clock, "/clock", 10)
        self._kinds = {topic.name: topic.kind for topic in played_topics(bag, rig)}
        self._outputs = {
            name: self.create_publisher(
                message_class(bag.types[name]), topics.in_namespace(name), 100
            )
            for name in self._kinds
        }
        self._start = self._now = bag.start(self._outputs)
        self._began = 0.0

    def unconnected(self) -> list[str]:
        """The nodes that do not listen yet."""
        return [
            spec.name
            for spec in self._table
            for topic in spec.inputs
            if topic.message_type
            and spec.name
            not in {
                s.node_name
                for s in self.get_subscriptions_info_by_topic(topics.in_namespace(topic.name))
            }
        ]

    def play_once(self) -> None:
        self._now = self._start
        self._hold_clock()
        self._began = time.monotonic()
        for topic, recorded, data in self._bag.messages(self._outputs):
            self._run_clock_to(recorded)
            if self._stopping.is_set():
                return
            self._outputs[topic].publish(self._bag.as_of_today(topic, data, self._kinds[topic]))
        self._run_clock_to(self._now + _RUN_OUT)
        self._hold_clock()

    def _run_clock_to(self, stamp: int) -> None:
        while self._now + _CLOCK_STEP <= stamp and not self._stopping.is_set():
            self._now += _CLOCK_STEP
            self._wait_for(self._now)
            self._publish_clock()
        self._wait_for(stamp)

    def _wait_for(self, stamp: int) -> None:
        wait_s = self._began + seconds(stamp - self._start) / self._rate - time.monotonic()
        if wait_s > 0:
            self._stopping.wait(wait_s)
        elif wait_s < -0.05:
            self._began -= wait_s  # After a stall, carry on rather than flood the graph.

    def _hold_clock(self) -> None:
        """Lets every node see this time before any sample that depends on it."""
        for _ in range(10):
            self._publish_clock()
            self._stopping.wait(_SETTLE_S / 10)

    def _publish_clock(self) -> None:
        message = Clock()
        message.clock.sec, message.clock.nanosec = divmod(self._now, SECOND)
        self._clock_out.publish(message)


def play(rig: Rig, bag: Bag, rate: float, *, loop: bool) -> None:
    with ros_runtime(rig, sys.argv[1:]) as runtime:
        player = Player(runtime, rig, bag, rate)
        runtime.add(player)
        deadline = time.monotonic() + _READY_WITHIN_S
        runtime.spin_until(lambda: not player.unconnected() or time.monotonic() > deadline)
        if not runtime.stopping.is_set() and (missing := player.unconnected()):
            raise InputError(f"node {missing[0]} did not start within {_READY_WITHIN_S} s")
        player.play_once()
        while loop and not runtime.stopping.is_set():
            player.play_once()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="--ros-args -p rig:=FILE")
    parser.add_argument("bag", type=Path)
    parser.add_argument("--rate", type=float, default=1)
    parser.add_argument("--loop", action="store_true")
    with exit_on_bad_input():
        arguments = parse(sys.argv[1:])
        given = parser.parse_args(arguments.own)
        if given.rate <= 0:
            raise InputError("--rate must be above zero")
        play(rig_of(arguments.rig), Bag(given.bag), given.rate, loop=given.loop)


if __name__ == "__main__":
    main()
