"""Reads two ROS parameters before rclpy starts, because they decide how it may start."""

from collections.abc import Sequence
from itertools import pairwise, takewhile
from pathlib import Path
from typing import Any, NamedTuple

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.settings import read_yaml


class Arguments(NamedTuple):
    own: list[str]  # Those before --ros-args.
    rig: str
    sim_time: bool


def parse(arguments: Sequence[str]) -> Arguments:
    found: dict[str, Any] = {}
    for option, value in pairwise(arguments):
        if option in {"-p", "--param"}:
            name, _, text = value.partition(":=")
            found[name] = text
        elif option == "--params-file":
            for node in read_yaml(Path(value)).values():
                if isinstance(node, dict):
                    found |= node.get("ros__parameters", {})
    if "rig" not in found:
        raise InputError("no rig: end the command with --ros-args -p rig:=FILE")
    own = list(takewhile(lambda word: word != "--ros-args", arguments))
    return Arguments(own, str(found["rig"]), str(found.get("use_sim_time")).lower() == "true")
