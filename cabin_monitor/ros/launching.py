"""What the launch files share. They add nothing to the graph table but `ros2 launch` itself."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.resources import shipped
from cabin_monitor.graph.plan import confine_network, processes
from cabin_monitor.graph.viewers import FOXGLOVE, VIEWERS
from cabin_monitor.replay.bag_reader import Bag
from cabin_monitor.replay.playback import played_topics
from cabin_monitor.replay.provenance import model_hashes, rig_of

_DESCRIPTIONS = {
    "rig": "Rig file, the name of a shipped rig, or a recording of ours",
    "bag": "The bag to play",
    "rate": "Playback speed",
    "loop": "Play the bag again and again",
    "rviz": "Start RViz",
    "foxglove": "Start the built-in Foxglove server",
    "namespace": "Put before the nodes and the /cabin topics",
    "use_sim_time": "Follow /clock, and open no device",
    "params_file": "A ROS parameter file for every node",
    "use_respawn": "Restart a process that dies",
    "log_level": "debug, info, warn, error or fatal",
}
_USUAL = {"namespace": "", "params_file": "", "use_respawn": "true", "log_level": "info"}


class Launch:
    def __init__(self, values: Mapping[str, str]) -> None:
        self._values = values
        self._rig_path = values["rig"] or values["bag"]
        self._rig = rig_of(self._rig_path)
        self._environment = dict(os.environ)
        confine_network(self._rig, self._environment)

    def monitoring(self) -> list[Node]:
        model_hashes(self._rig)  # Refuses a wrong bundle before anything starts.
        return [self._host(name) for name in processes(self._rig)]

    def playback(self) -> list[Node]:
        bag = self._values["bag"]
        played_topics(Bag(Path(bag)), self._rig)  # Refuses a wrong bag before anything starts.
        words = [bag, f"--rate={self._values['rate']}", *(["--loop"] if self._flag("loop") else [])]
        return [self._node("cabin-monitor-play", words, on_exit=Shutdown(reason="the bag ended"))]

    def viewers(self) -> list[Node]:
        nodes = [self._host(VIEWERS, *([FOXGLOVE] if self._flag("foxglove") else []))]
        if self._flag("rviz"):
            layout = ["-d", str(shipped("config/viewers/cabin.rviz"))]
            nodes.append(self._node("rviz2", layout, package="rviz2"))
        return nodes

    def _host(self, *names: str) -> Node:
        return self._node(
            "cabin-monitor-node", names, respawn=self._flag("use_respawn"), respawn_delay=1.0
        )

    def _node(
        self, executable: str, words: Sequence[str], package: str = "cabin_monitor", **more: Any
    ) -> Node:
        values = self._values
        sim_time = "use_sim_time" not in values or self._flag("use_sim_time")
        ours = {"rig": ParameterValue(self._rig_path, value_type=str), "use_sim_time": sim_time}
        return Node(
            package=package,
            executable=executable,
            exec_name=words[0] if executable == "cabin-monitor-node" else None,
            namespace=values["namespace"] or None,
            arguments=list(words),
            parameters=[*filter(None, [values["params_file"]]), ours],
            ros_arguments=["--log-level", values["log_level"]],
            env=self._environment,
            output="screen",
            sigterm_timeout="10",  # Time to park the servo and close the recording.
            **more,
        )

    def _flag(self, name: str) -> bool:
        if (word := self._values[name].lower()) not in {"true", "false", "1", "0"}:
            raise InputError(f"{name} must be true or false, not '{word}'")
        return word in {"true", "1"}


def describe(
    parts: Sequence[Callable[[Launch], list[Node]]], **defaults: str | None
) -> LaunchDescription:
    """An argument whose default is None is required. Without `use_sim_time`, it is on."""
    arguments = {**defaults, **_USUAL}

    def build(context: Any) -> list[Node]:
        launch = Launch({name: LaunchConfiguration(name).perform(context) for name in arguments})
        return [node for part in parts for node in part(launch)]

    declared = [
        DeclareLaunchArgument(name, default_value=default, description=_DESCRIPTIONS[name])
        for name, default in arguments.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=build)])
