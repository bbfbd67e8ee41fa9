"""Everything that is known about one seat."""

from cabin_monitor.alerts.book import AlertBook
from cabin_monitor.alerts.driver_rules import MAX_FRAME_STEP, DriverRules
from cabin_monitor.alerts.policy import Policy
from cabin_monitor.alerts.pulse_rule import PulseRule
from cabin_monitor.alerts.watch import Watch
from cabin_monitor.core.pulse import pulse_bpm, pulse_problem
from cabin_monitor.core.samples import (
    DRIVER,
    CameraHealth,
    CameraObservation,
    FaceObservation,
    Kind,
    SeatState,
    Status,
    VehicleState,
    Visibility,
    Vitals,
)
from cabin_monitor.core.seats import SeatSensors
from cabin_monitor.core.stamps import nanoseconds

_CAMERA_PROBLEMS = {
    CameraHealth.DARK: "shows nothing: too dark, or the lens is covered",
    CameraHealth.CORRUPT: "sends frames that do not decode",
    CameraHealth.FAILED: "sends frames on which the face models fail",
}
_CAMERA, _FACE, _WEARABLE, _SPEED = "camera", "face", "wearable", "speed"


class SeatMonitor:
    def __init__(self, sensors: SeatSensors, policy: Policy) -> None:
        self.sensors = sensors
        self.book = AlertBook(sensors.seat)
        limits = policy.degraded
        self._driver = DriverRules(policy, self.book) if sensors.seat == DRIVER else None
        self._pulse = PulseRule(policy.pulse, nanoseconds(limits.pulse_s), self.book)
        self._last_face: int | None = None
        watches = []
        if sensors.camera:
            silence = f"no frames from camera {sensors.camera}"
            watches.append(Watch(_CAMERA, silence, limits.camera_s, limits.level))
            if self._driver:
                watches.append(Watch(_FACE, silence, limits.driver_eyes_s, limits.level, 0.5))
            else:  # A passenger may look out of the window; the seat is unknown, not degraded.
                watches.append(Watch(_FACE, silence, limits.camera_s, None))
        if sensors.wearable:
            watches.append(
                Watch(_WEARABLE, "no data from the wearable", limits.pulse_s, limits.level)
            )
        if sensors.vehicle:
            silence = "no speed from CAN; driver rules stay armed"
            watches.append(Watch(_SPEED, silence, limits.speed_s, limits.level))
        self._watches = {watch.name: watch for watch in watches}

    def observe_camera(self, observation: CameraObservation) -> None:
        problem = _CAMERA_PROBLEMS.get(observation.health)
        problem = f"camera {observation.camera} {problem}" if problem else ""
        stamp = observation.stamp
        if not problem and _CAMERA in self.book.active and _FACE not in self.book.active:
            self._watches[_FACE].excuse(stamp)
        self._watches[_CAMERA].report(stamp, problem, self.book)
        for face in observation.faces:
            if face.seat == self.sensors.seat:
                self._watches[_FACE].report(stamp, self._face_problem(stamp, face), self.book)
                self._last_face = stamp
                if self._driver:
                    self._driver.observe_face(stamp, face)

    def observe_vitals(self, vitals: Vitals) -> None:
        problem = pulse_problem(vitals, self.sensors.seat)
        self._watches[_WEARABLE].report(vitals.stamp, problem, self.book)
        if not problem:
            self._pulse.observe(vitals.stamp, pulse_bpm(vitals))

    def observe_vehicle(self, vehicle: VehicleState) -> None:
        if self._driver and vehicle.speed_mps is not None:
            self._watches[_SPEED].report(vehicle.stamp, "", self.book)
            self._driver.observe_vehicle(vehicle)

    def tick(self, now: int) -> None:
        for name, watch in self._watches.items():
            # One cause, one alert: a dead camera explains the missing face.
            if name != _FACE or _CAMERA not in self.book.active:
                watch.tick(now, self.book)
        self._pulse.tick(now)
        if self._driver:
            self._driver.tick(now)

    def state(self, now: int) -> SeatState:
        seat, alerts = self.sensors.seat, tuple(self.book.active.values())
        if occupant := [alert for alert in alerts if alert.kind is not Kind.DEGRADED]:
            gravest = max(occupant, key=lambda alert: (alert.level, not alert.stale))
            cause = gravest.cause + (" (stale: evidence lost)" if gravest.stale else "")
            return SeatState(seat, Status[gravest.level.name], cause, alerts)
        missing = {name: watch.missing(now) for name, watch in self._watches.items()}
        if missing.get(_CAMERA):
            del missing[_FACE]
        if causes := [cause for cause in missing.values() if cause]:
            return SeatState(seat, Status.UNKNOWN, "; ".join(causes), alerts)
        if watched := [name for name in (_FACE, _WEARABLE) if name in self._watches]:
            return SeatState(seat, Status.NORMAL, "nothing amiss: " + ", ".join(watched), alerts)
        return SeatState(seat, Status.UNKNOWN, "no camera or wearable covers this seat", alerts)

    def _face_problem(self, stamp: int, face: FaceObservation) -> str:
        if not self._driver:
            return "" if face.visibility is Visibility.TRACKED else face.unobservable_cause
        if self._last_face is not None and stamp - self._last_face > MAX_FRAME_STEP:
            return "frames come too rarely to time the eyes"
        return face.unobservable_cause and f"eyes unobservable: {face.unobservable_cause}"
