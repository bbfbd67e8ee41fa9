"""The signals that learned models read: one value a second, from whatever a seat's sensors give."""

from collections.abc import Iterator

from cabin_monitor.core.pulse import is_worn_in, measured_breathing, pulse_bpm, pulse_problem
from cabin_monitor.core.samples import CameraObservation, Sample, Switch, VehicleState, Vitals
from cabin_monitor.core.seats import SeatSensors
from cabin_monitor.core.stamps import SECOND

_FACE_FIELDS = (
    "head_yaw_deg",
    "head_pitch_deg",
    "head_roll_deg",
    "gaze_yaw_deg",
    "eye_openness",
    "mouth_openness",
)
_SKIN_FIELDS = ("skin_conductance_us", "skin_temperature_c", "motion_mps2")
_VEHICLE_FIELDS = ("speed_mps", "steering_deg", "accelerator")
CHANNELS = {
    "face": _FACE_FIELDS,
    "pulse": ("heart_rate_bpm", "rr_change_ms"),
    "breathing": ("breaths_per_minute",),
    "skin": _SKIN_FIELDS,
    "vehicle": (*_VEHICLE_FIELDS, "brake"),
}
_WORN = ("pulse", "breathing", "skin")
_SLOW = {name for modality in _WORN for name in CHANNELS[modality]}
_SLOW_HOLDS = 5 * SECOND  # A wearable need not report every second.
_NEXT_PACKET_WITHIN = 3 * SECOND


def modalities_within_reach(sensors: SeatSensors) -> set[str]:
    """A rig does not say what its wearables measure, so a wearable may give any of theirs."""
    return {
        *(["face"] if sensors.camera else ()),
        *(_WORN if sensors.wearable else ()),
        *(["vehicle"] if sensors.vehicle else ()),
    }


class SeatChannels:
    def __init__(self, sensors: SeatSensors) -> None:
        self._sensors = sensors
        self._readings: dict[str, list[float]] = {}
        self._held: dict[str, tuple[int, float]] = {}
        self._last_beat: tuple[int, float] | None = None

    def add(self, source: str, sample: Sample) -> None:
        for name, value in self._signals(source, sample):
            if value is not None:
                self._readings.setdefault(name, []).append(value)

    def take(self, now: int) -> tuple[tuple[str, ...], tuple[float, ...]]:
        """The names of the signals, and their means since the last call."""
        held = {name: kept for name, kept in self._held.items() if kept[0] > now}
        for name, values in self._readings.items():
            held[name] = now + (_SLOW_HOLDS if name in _SLOW else 0), sum(values) / len(values)
        self._held, self._readings = held, {}
        return tuple(held), tuple([value for _, value in held.values()])

    def _signals(self, source: str, sample: Sample) -> Iterator[tuple[str, float | None]]:
        sensors = self._sensors
        if isinstance(sample, CameraObservation):
            for face in sample.faces:
                if face.seat == sensors.seat:
                    yield from ((name, getattr(face, name)) for name in _FACE_FIELDS)
        elif isinstance(sample, VehicleState) and sensors.vehicle:
            yield from ((name, getattr(sample, name)) for name in _VEHICLE_FIELDS)
            if sample.brake is not Switch.UNKNOWN:
                yield "brake", float(sample.brake is Switch.ON)
        elif isinstance(sample, Vitals) and source == sensors.wearable:
            yield from self._worn(sample)

    def _worn(self, vitals: Vitals) -> Iterator[tuple[str, float | None]]:
        seat = self._sensors.seat
        if is_worn_in(vitals, seat):
            yield "breaths_per_minute", measured_breathing(vitals, seat)
            for name in _SKIN_FIELDS:
                yield name, getattr(vitals, name) or None
        if not pulse_problem(vitals, seat):
            yield "heart_rate_bpm", pulse_bpm(vitals)
            for interval in vitals.rr_ms:
                last, self._last_beat = self._last_beat, (vitals.stamp, interval)
                if last and vitals.stamp - last[0] <= _NEXT_PACKET_WITHIN:
                    yield "rr_change_ms", abs(interval - last[1])
