"""cabin-monitor-node NAME... --ros-args -p rig:=FILE: runs those nodes or processes of a rig."""

import sys

from cabin_monitor.core.errors import exit_on_bad_input
from cabin_monitor.core.pixels import keep_opencv_to_one_thread
from cabin_monitor.graph.plan import nodes_named, processes
from cabin_monitor.graph.specs import Mode
from cabin_monitor.replay.provenance import rig_of
from cabin_monitor.ros.arguments import parse


def main() -> None:
    keep_opencv_to_one_thread()
    with exit_on_bad_input():
        given = parse(sys.argv[1:])
        rig = rig_of(given.rig)
        specs = nodes_named(
            rig, Mode.PLAYBACK if given.sim_time else Mode.LIVE, given.own or processes(rig)
        )

        from cabin_monitor.ros.runtime import ros_runtime  # First: it explains a missing ROS.

        with ros_runtime(rig, sys.argv[1:]) as runtime:
            from cabin_monitor.ros.process import Process

            Process(specs, rig, given.rig).run(runtime)


if __name__ == "__main__":
    main()
