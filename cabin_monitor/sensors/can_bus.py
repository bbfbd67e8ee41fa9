"""Listens to a CAN interface through python-can. Nothing here can transmit."""

import json
import subprocess
from collections.abc import Collection
from functools import partial
from itertools import islice
from typing import Any

import can

from cabin_monitor.core.device import Device, Link
from cabin_monitor.core.errors import InputError
from cabin_monitor.core.samples import CanFrame
from cabin_monitor.sensors.vehicle_profile import BusSettings

# How each interface is asked to neither acknowledge frames nor flag errors.
_LISTEN_ONLY: dict[str, dict[str, Any]] = {
    "kvaser": {"driver_mode": False},
    "nixnet": {"listen_only": True},
    "pcan": {"state": can.BusState.PASSIVE},
    "slcan": {"listen_only": True},
    "systec": {"state": can.BusState.PASSIVE},
    "vector": {"listen_only": True},
    "virtual": {},
}
_BATCH_S, _LARGEST_BATCH = 0.01, 2000


def open_bus(settings: BusSettings, ids: Collection[tuple[int, bool]] = ()) -> can.BusABC:
    """With `ids`, other frames are filtered out."""
    options: dict[str, Any] = dict(settings.options)
    if settings.bitrate:
        options["bitrate"] = settings.bitrate
    if settings.fd:
        options["fd"] = True
    if settings.listen_only:
        options |= _listen_only_options(settings)
    options["can_filters"] = [
        {"can_id": frame_id, "can_mask": 0x1FFFFFFF, "extended": extended}
        for frame_id, extended in ids
    ]
    return can.Bus(settings.channel, settings.interface, ignore_config=True, **options)


def _listen_only_options(settings: BusSettings) -> dict[str, Any]:
    waiver = "or waive it with vehicle.bus.listen_only: false"
    if settings.interface == "socketcan":
        # A socket cannot set this mode; the link has it or not.
        link = _link_details(str(settings.channel))
        modes = link.get("info_data", {}).get("ctrlmode", ())
        if link.get("info_kind") in {"vcan", "vxcan"} or "LISTEN-ONLY" in modes:
            return {}
        raise InputError(
            f"{settings.channel} is not listen-only: run 'sudo ip link set {settings.channel} type "
            f"can bitrate {settings.bitrate or 500000} listen-only on' while it is down, {waiver}"
        )
    if settings.interface not in _LISTEN_ONLY:
        raise InputError(
            f"python-can has no listen-only mode for {settings.interface}; use another, {waiver}"
        )
    return _LISTEN_ONLY[settings.interface]


def _link_details(channel: str) -> dict[str, Any]:
    command = ["ip", "-details", "-json", "link", "show", "dev", channel]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        raise InputError(result.stderr.strip())
    details: dict[str, Any] = json.loads(result.stdout)[0].get("linkinfo", {})
    return details


class CanBridge(Device):
    def __init__(self, settings: BusSettings, ids: Collection[tuple[int, bool]]) -> None:
        self._settings, self._ids = settings, ids

    def serve(self, link: Link) -> None:
        # Where python-can has to filter by itself, a set does it faster.
        early_filter = self._ids if self._settings.interface == "socketcan" else ()
        with open_bus(self._settings, early_filter) as bus:
            link.problem = ""
            # In batches: waking for each frame costs more than all that is done with it.
            while not link.stopping.wait(_BATCH_S):
                for message in islice(iter(partial(bus.recv, 0), None), _LARGEST_BATCH):
                    frame_id = message.arbitration_id, message.is_extended_id
                    if message.is_error_frame:
                        link.problem = "error frames on the bus; is the bitrate right?"
                    elif frame_id in self._ids and not message.is_remote_frame:
                        # Stamped here: an adapter's own time may count from its power-on.
                        link.emit(CanFrame(link.now(), *frame_id, bytes(message.data)))
