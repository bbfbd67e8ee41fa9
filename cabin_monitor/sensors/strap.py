"""Bluetooth heart-rate straps (service 0x180D), through bleak."""

import asyncio
import struct
import time
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from bleak import BleakClient, BleakScanner
from bleak.exc import BleakError
from bleak.uuids import normalize_uuid_16

from cabin_monitor.core.device import Device, Link
from cabin_monitor.core.errors import InputError
from cabin_monitor.core.samples import Contact, Vitals
from cabin_monitor.sensors.settings import WearableSettings

SERVICE, MEASUREMENT, BATTERY = map(normalize_uuid_16, (0x180D, 0x2A37, 0x2A19))
_WIDE_RATE, _IN_CONTACT, _SENSES_CONTACT, _HAS_ENERGY, _HAS_RR = (1 << bit for bit in range(5))
_CONNECT_WITHIN_S = 15
_BATTERY_EVERY_S = 300


def parse_measurement(packet: bytes, stamp: int, seat: str) -> Vitals | None:
    """None for a packet that is shorter than its flags say."""
    flags = packet[0] if packet else 0
    fixed = struct.Struct(
        "<x" + ("H" if flags & _WIDE_RATE else "B") + ("xx" if flags & _HAS_ENERGY else "")
    )
    intervals = packet[fixed.size :] if flags & _HAS_RR else b""
    if len(packet) < fixed.size or len(intervals) % 2:
        return None
    contact = Contact.YES if flags & _IN_CONTACT else Contact.NO
    return Vitals(
        stamp,
        seat,
        float(*fixed.unpack_from(packet)),
        tuple(ticks * 1000 / 1024 for (ticks,) in struct.iter_unpack("<H", intervals)),
        contact if flags & _SENSES_CONTACT else Contact.UNKNOWN,
    )


class Strap(Device):
    def __init__(self, seat: str, settings: WearableSettings, backend: Any = None) -> None:
        self._seat, self._settings, self._backend = seat, settings, backend

    def serve(self, link: Link) -> None:
        try:
            asyncio.run(self._listen(link))
        except FileNotFoundError as error:
            raise OSError("no Bluetooth: the system's D-Bus is not running") from error

    async def _listen(self, link: Link) -> None:
        address, heard = str(self._settings.address), 0.0
        battery: float | None = None

        def notified(_: object, packet: bytearray) -> None:
            nonlocal heard
            if vitals := parse_measurement(bytes(packet), link.now(), self._seat):
                heard = time.monotonic()
                link.emit(replace(vitals, battery=battery))

        async with BleakClient(address, timeout=_CONNECT_WITHIN_S, backend=self._backend) as client:
            async with asyncio.timeout(_CONNECT_WITHIN_S):
                await client.start_notify(MEASUREMENT, notified)
            heard = battery_due = time.monotonic()
            while not link.stopping.is_set():
                if not client.is_connected:
                    raise ConnectionError(f"strap {address} disconnected")
                if time.monotonic() - heard > self._settings.silence_s:
                    raise TimeoutError(f"strap {address} fell silent")
                if time.monotonic() >= battery_due:
                    battery_due += _BATTERY_EVERY_S
                    with suppress(BleakError, IndexError, TimeoutError):  # Not every strap tells.
                        async with asyncio.timeout(self._settings.silence_s):
                            battery = (await client.read_gatt_char(BATTERY))[0] / 100
                await asyncio.sleep(0.2)


class NearbyStrap(NamedTuple):
    address: str
    name: str
    rssi_dbm: int


def scan(duration_s: float, backend: Any = None) -> list[NearbyStrap]:
    """The straps that advertise the heart-rate service, nearest first."""
    try:
        found = asyncio.run(BleakScanner.discover(duration_s, return_adv=True, backend=backend))
    except (BleakError, OSError) as error:
        raise InputError(f"cannot scan: {error}; is Bluetooth on?") from error
    straps = [
        NearbyStrap(device.address, advertised.local_name or "", advertised.rssi)
        for device, advertised in found.values()
        if SERVICE in advertised.service_uuids
    ]
    return sorted(straps, key=lambda strap: -strap.rssi_dbm)
