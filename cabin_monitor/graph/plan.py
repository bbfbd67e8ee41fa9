"""Which processes make up the live graph, and what keeps their traffic on this host."""

from collections.abc import MutableMapping, Sequence

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.resources import shipped
from cabin_monitor.graph.rig import Rig
from cabin_monitor.graph.specs import Mode, NodeSpec
from cabin_monitor.graph.table import graph_table
from cabin_monitor.graph.viewers import viewer_table

_PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
_REACH_OTHER_HOSTS = (
    "ROS_STATIC_PEERS",
    "ROS_DISCOVERY_SERVER",
    "ROS_LOCALHOST_ONLY",
    "CYCLONEDDS_URI",
)


def processes(rig: Rig) -> list[str]:
    return list(dict.fromkeys(spec.process for spec in graph_table(rig, Mode.PLAYBACK)))


def nodes_named(rig: Rig, mode: Mode, names: Sequence[str]) -> list[NodeSpec]:
    """The nodes or whole processes named, with those that feed them within a process."""
    table = [*graph_table(rig, mode), *viewer_table(rig)]
    known = list(dict.fromkeys(name for spec in table for name in (spec.process, spec.name)))
    if unknown := [name for name in names if name not in known]:
        raise InputError(
            f"the rig has no node or process '{unknown[0]}'; it has {', '.join(known)}"
        )
    chosen: list[NodeSpec] = []
    for spec in reversed(table):
        local_inputs = {t for other in chosen for t in other.inputs if t.message_type is None}
        if spec.name in names or spec.process in names or local_inputs & set(spec.outputs):
            chosen.append(spec)
    return chosen[::-1]


def confine_network(rig: Rig, environment: MutableMapping[str, str]) -> None:
    """Only the rig can open the network: official ROS exports SUBNET without being asked."""
    environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] = rig.network.upper()
    if rig.network == "localhost":
        for variable in _REACH_OTHER_HOSTS:
            environment.pop(variable, None)
        environment.update(dict.fromkeys(_PROFILE_VARIABLES, str(shipped("config/fastdds.xml"))))
