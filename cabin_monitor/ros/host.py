"""cabin-monitor-node NAME... --ros-args -p rig:=FILE: runs those nodes or processes of a rig."""

import sys
import time
from collections.abc import Sequence
from itertools import pairwise, takewhile
from pathlib import Path

from cabin_monitor.core.errors import InputError, exit_on_bad_input
from cabin_monitor.core.settings import read_yaml
from cabin_monitor.graph.plan import processes, stages_named
from cabin_monitor.graph.rig import load_rig
from cabin_monitor.replay.codec import Codec

_REPORT_EVERY_S = 10


def rig_argument(arguments: Sequence[str]) -> str:
    """Read by hand: the rig decides the network, which must be settled before rclpy starts."""
    found = None
    for option, value in pairwise(arguments):
        if option in {"-p", "--param"} and value.startswith("rig:="):
            found = value.removeprefix("rig:=")
        elif option == "--params-file":
            for node in read_yaml(Path(value)).values():
                if isinstance(node, dict):
                    found = node.get("ros__parameters", {}).get("rig", found)
    if found is None:
        raise InputError("usage: cabin-monitor-node [NAME]... --ros-args -p rig:=FILE")
    return str(found)


def host(arguments: Sequence[str]) -> None:
    rig_path = rig_argument(arguments)
    rig = load_rig(rig_path)
    names = list(takewhile(lambda word: word != "--ros-args", arguments))
    specs = stages_named(rig, names or processes(rig))

    from cabin_monitor.ros.runtime import ros_runtime  # First: it explains a missing ROS.

    with ros_runtime(rig, arguments) as runtime:
        from cabin_monitor.ros.stage_node import StageNode

        codec, sensors = Codec(), set(rig.input_topics())
        nodes = [StageNode(spec, codec, rig_path, sensors) for spec in specs]
        for node in nodes:
            node.followers = [
                other
                for other in nodes
                if any(t.message_type is None and t in node.spec.outputs for t in other.spec.inputs)
            ]
            runtime.add(node)
        reported = time.monotonic()

        def step() -> None:
            nonlocal reported
            for node in nodes:
                node.follow_clock()
            if time.monotonic() - reported > _REPORT_EVERY_S:
                reported = time.monotonic()
                for node in nodes:
                    node.report_losses()

        try:
            runtime.spin_until(step)
        finally:
            for node in nodes:
                node.finish()
                node.report_losses()


def main() -> None:
    with exit_on_bad_input():
        host(sys.argv[1:])


if __name__ == "__main__":
    main()
