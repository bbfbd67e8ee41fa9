"""Whether a publisher on this host offers its topic to the network."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

_FAST_DDS = (0x01, 0x0F)


def publisher_pid(gid: Sequence[int]) -> int | None:
    """Fast DDS keeps the low 16 bits of the process id in bytes 4 and 5 of each id."""
    if tuple(gid[:2]) != _FAST_DDS:
        return None
    for process in Path("/proc").glob("[0-9]*"):
        if int(process.name) & 0xFFFF == gid[4] | gid[5] << 8:
            with suppress(OSError):
                if "fastrtps" in (process / "maps").read_text():
                    return int(process.name)
    return None


def exposure(pid: int | None) -> str:
    """The problem, judged by the environment that the process started with."""
    remedy = "start the camera's driver with ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST"
    try:
        entries = Path(f"/proc/{pid}/environ").read_text(errors="replace").split("\0")
    except OSError:
        return f"another user, host or RMW, so its raw images may reach the network; {remedy}"
    environment = dict(entry.partition("=")[::2] for entry in entries)
    local = (
        environment.get("ROS_AUTOMATIC_DISCOVERY_RANGE") in {"LOCALHOST", "OFF"}
        or environment.get("ROS_LOCALHOST_ONLY") == "1"
    )
    if local and not (
        environment.get("ROS_STATIC_PEERS") or environment.get("ROS_DISCOVERY_SERVER")
    ):
        return ""
    return f"process {pid} offers raw images to the network; {remedy} and no static peers"
