"""The synchronizer's stage: which evidence each seat has had lately, and its signals."""

from collections.abc import Iterable, Iterator, Sequence
from operator import sub

from pydantic import Field

from cabin_monitor.core.pulse import pulse_problem
from cabin_monitor.core.samples import (
    CabinWindow,
    CameraObservation,
    Eyes,
    Modality,
    Sample,
    SeatWindow,
    VehicleState,
    Visibility,
    Vitals,
)
from cabin_monitor.core.seats import SeatSensors
from cabin_monitor.core.settings import Settings
from cabin_monitor.core.stage import Stage
from cabin_monitor.core.stamps import nanoseconds, seconds
from cabin_monitor.core.synchronizer import DeadlineSynchronizer, Slot
from cabin_monitor.estimators.channels import SeatChannels

# How long one sample speaks for its modality.
VALID_S = {"face": 1.0, "eyes": 1.0, "pulse": 8.0, "vehicle": 1.0}

Evidence = CameraObservation | Vitals | VehicleState


class WindowSettings(Settings):
    length_s: float = Field(30, ge=1, le=600)


def modalities_of(sensors: SeatSensors) -> list[str]:
    wired = (sensors.camera, sensors.camera, sensors.wearable, sensors.vehicle)
    return [name for name, sensor in zip(VALID_S, wired, strict=True) if sensor]


def usable_evidence(
    seats: Sequence[SeatSensors], source: str, sample: Evidence
) -> Iterator[tuple[str, str, object]]:
    """Splits a sample into (seat, modality, value), leaving out what shows nothing."""
    if isinstance(sample, CameraObservation):
        for face in sample.faces:
            if face.visibility is Visibility.TRACKED:
                yield face.seat, "face", face
            if face.eyes is not Eyes.UNOBSERVABLE:
                yield face.seat, "eyes", face
        return
    for sensors in seats:
        if isinstance(sample, Vitals):
            if source == sensors.wearable and not pulse_problem(sample, sensors.seat):
                yield sensors.seat, "pulse", sample
        elif sensors.vehicle and sample.speed_mps is not None:
            yield sensors.seat, "vehicle", sample


class WindowStage(Stage):
    def __init__(self, seats: Sequence[SeatSensors], settings: WindowSettings) -> None:
        self._seats = seats
        self._length = nanoseconds(settings.length_s)
        keys = [(sensors.seat, name) for sensors in seats for name in modalities_of(sensors)]
        self._inputs = {key: index for index, key in enumerate(keys)}
        max_ages = [nanoseconds(VALID_S[name]) for _, name in keys]
        self._synchronizer = DeadlineSynchronizer(max_ages, self._length)
        self._channels = {sensors.seat: SeatChannels(sensors) for sensors in seats}

    def receive(self, source: str, sample: Evidence) -> Iterable[Sample]:
        for channels in self._channels.values():
            channels.add(source, sample)
        for seat, name, value in usable_evidence(self._seats, source, sample):
            if (index := self._inputs.get((seat, name))) is not None:
                self._synchronizer.add(index, sample.stamp, value)
        return ()

    def tick(self, now: int) -> Iterable[Sample]:
        found: dict[str, list[Modality]] = {sensors.seat: [] for sensors in self._seats}
        for (seat, name), slot in zip(self._inputs, self._synchronizer.tick(now), strict=True):
            age_s = None if slot.age is None else seconds(slot.age)
            found[seat].append(Modality(name, slot.present, age_s, self._coverage(name, slot, now)))
        seats = tuple(
            SeatWindow(seat, tuple(modalities), *self._channels[seat].take(now))
            for seat, modalities in found.items()
        )
        return (CabinWindow(now, seconds(self._length), seats),)

    def _coverage(self, name: str, slot: Slot, now: int) -> float:
        valid = nanoseconds(VALID_S[name])
        steps = map(sub, (*slot.stamps[1:], now), slot.stamps)
        covered: int = sum([min(valid, step) for step in steps])
        return covered / self._length
