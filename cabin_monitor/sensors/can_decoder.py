"""Turns CAN frames into the vehicle's state."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import cantools
from cantools.database import Database, Message
from cantools.database.errors import DecodeError, Error

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.samples import CanFrame, Sample, VehicleState
from cabin_monitor.core.stage import Stage
from cabin_monitor.core.stamps import nanoseconds
from cabin_monitor.sensors.vehicle_profile import Quantity, VehicleSettings


class SignalDecoder:
    """Decodes the few messages that the profile names, and no others."""

    def __init__(self, settings: VehicleSettings) -> None:
        profile = settings.profile
        dbc = settings.dbc or profile.dbc
        if dbc is None:
            raise InputError("the vehicle has no DBC file: give --dbc, or vehicle.dbc in the rig")
        database = _load(dbc)
        self._wanted: dict[tuple[int, bool], list[tuple[str, Message, Quantity]]] = {}
        for field, quantity in (("speed_mps", profile.speed), ("steering_deg", profile.steering)):
            if quantity is not None:
                message = _message_of(quantity, database, dbc)
                key = (message.frame_id, message.is_extended_frame)
                self._wanted.setdefault(key, []).append((field, message, quantity))

    @property
    def ids(self) -> set[tuple[int, bool]]:
        """Each as (id, is_extended)."""
        return set(self._wanted)

    def decode(self, frame: CanFrame) -> dict[str, float]:
        """The `VehicleState` fields that this frame carries; none if it is malformed."""
        values = {}
        for field, message, quantity in self._wanted.get((frame.id, frame.is_extended), ()):
            try:
                signals: Any = message.decode(frame.data, decode_choices=False)
                value = sum(signals[name] for name in quantity.signals) * quantity.factor
            except (DecodeError, KeyError):  # KeyError: another multiplex page
                continue
            if math.isfinite(value):
                values[field] = value
        return values


class VehicleStage(Stage):
    def __init__(self, settings: VehicleSettings) -> None:
        self._decoder = SignalDecoder(settings)
        self._period = nanoseconds(1 / settings.rate_hz)
        self._expiry = nanoseconds(settings.expire_s)
        self._latest: dict[str, tuple[int, float]] = {}
        self._reported_period: int | None = None

    def receive(self, source: str, sample: CanFrame) -> Iterable[Sample]:
        values = self._decoder.decode(sample)
        self._latest.update((field, (sample.stamp, value)) for field, value in values.items())
        period = sample.stamp // self._period
        if not values or period == self._reported_period:
            return ()
        self._reported_period = period
        fresh = {
            field: value
            for field, (stamp, value) in self._latest.items()
            if sample.stamp - stamp <= self._expiry
        }
        return (VehicleState(sample.stamp, **fresh),)


def _load(dbc: Path) -> Database:
    try:
        database = cantools.database.load_file(dbc, database_format="dbc", strict=False)
    except Error as error:
        raise InputError(f"{dbc} is not a usable DBC file: {error}") from error
    assert isinstance(database, Database)
    return database


def _message_of(quantity: Quantity, database: Database, dbc: Path) -> Message:
    try:
        message = database.get_message_by_name(quantity.message)
    except KeyError:
        raise InputError(
            f"{dbc} has no message {quantity.message}, which the vehicle profile needs"
        ) from None
    if missing := set(quantity.signals) - {signal.name for signal in message.signals}:
        raise InputError(f"{dbc}: message {message.name} has no signal {min(missing)}")
    return message
