"""Turns CAN frames into the vehicle's state."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from cantools.database import Message
from cantools.database.errors import DecodeError

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.samples import CanFrame, Sample, SeatSignals, VehicleState
from cabin_monitor.core.stage import Stage
from cabin_monitor.core.stamps import nanoseconds
from cabin_monitor.sensors.dbc import load_messages
from cabin_monitor.sensors.vehicle_profile import Mapped, Value, VehicleSettings

Key = tuple[str, str]


class SignalDecoder:
    """Decodes the few messages that the profile names, and no others."""

    def __init__(self, settings: VehicleSettings) -> None:
        profile = settings.profile
        dbc = settings.dbc or profile.dbc
        if dbc is None:
            raise InputError("the vehicle has no DBC file: give --dbc, or vehicle.dbc in the rig")
        database = load_messages(dbc, {mapped.message for _, mapped in profile.mapped()})
        speed = _message_of(profile.speed, database, dbc)
        self.speed_id = speed.frame_id, speed.is_extended_frame
        self._wanted: dict[tuple[int, bool], tuple[Message, list[tuple[Key, Mapped]]]] = {}
        for key, mapped in profile.mapped():
            message = _message_of(mapped, database, dbc)
            entry = self._wanted.setdefault(
                (message.frame_id, message.is_extended_frame), (message, [])
            )
            entry[1].append((key, mapped))

    @property
    def ids(self) -> set[tuple[int, bool]]:
        """Each as (id, is_extended)."""
        return set(self._wanted)

    def message_of(self, frame: CanFrame) -> Message | None:
        """None for a frame that is not ours, or is too short."""
        message, _ = self._wanted.get((frame.id, frame.is_extended), (None, None))
        return message if message and len(frame.data) >= message.length else None

    def decode(self, frame: CanFrame) -> dict[Key, Value]:
        """What the frame carries; nothing if it is malformed."""
        if (message := self.message_of(frame)) is None:
            return {}
        try:
            signals: Any = message.decode(frame.data, decode_choices=False)
        except DecodeError:
            return {}
        values = {}
        for key, mapped in self._wanted[frame.id, frame.is_extended][1]:
            # A signal is absent on another page of a multiplexed message.
            raw = [signals.get(name, math.nan) for name in mapped.signals]
            if math.isfinite(sum(raw)):
                values[key] = mapped.value(raw)
        return values


class VehicleStage(Stage):
    """Reports at its own rate, and decodes only the frames that a report will use."""

    def __init__(self, settings: VehicleSettings) -> None:
        self._decoder = SignalDecoder(settings)
        self._period = nanoseconds(1 / settings.rate_hz)
        self._expiry = {key: nanoseconds(one.expire_s) for key, one in settings.profile.mapped()}
        self._newest: dict[object, CanFrame] = {}
        self._latest: dict[Key, tuple[int, Value]] = {}
        self._reported_period: int | None = None

    def receive(self, source: str, sample: CanFrame) -> Iterable[Sample]:
        if (message := self._decoder.message_of(sample)) is None:
            return ()
        self._newest[sample if message.is_multiplexed() else message.name] = sample
        if (period := sample.stamp // self._period) == self._reported_period:
            return ()
        self._reported_period = period
        for frame in self._newest.values():
            for key, value in self._decoder.decode(frame).items():
                self._latest[key] = frame.stamp + self._expiry[key], value
        self._newest.clear()
        fresh: dict[str, dict[str, Any]] = {"": {}}
        for (field, seat), (until, value) in self._latest.items():
            if sample.stamp <= until:
                fresh.setdefault(seat, {})[field] = value
        seats = tuple(SeatSignals(seat, **fields) for seat, fields in fresh.items() if seat)
        return (VehicleState(sample.stamp, **fresh[""], seats=seats),)


def _message_of(mapped: Mapped, database: dict[str, Message], dbc: Path) -> Message:
    if (message := database.get(mapped.message)) is None:
        raise InputError(f"{dbc} has no message {mapped.message}, which the vehicle profile needs")
    if missing := set(mapped.signals) - {signal.name for signal in message.signals}:
        raise InputError(f"{dbc}: message {message.name} has no signal {min(missing)}")
    return message
