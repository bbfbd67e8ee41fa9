"""Everything that is known about one seat."""

from cabin_monitor.alerts.book import AlertBook
from cabin_monitor.alerts.breathing_rule import BreathingRule
from cabin_monitor.alerts.driver_rules import MAX_FRAME_STEP, DriverRules
from cabin_monitor.alerts.estimate_rule import EstimateRule
from cabin_monitor.alerts.hand_rules import HandRules
from cabin_monitor.alerts.policy import Policy
from cabin_monitor.alerts.pulse_rule import PulseRule
from cabin_monitor.alerts.watch import Watch
from cabin_monitor.core.pulse import is_about_pulse, pulse_problem
from cabin_monitor.core.samples import (
    DRIVER,
    Acknowledgement,
    CameraHealth,
    CameraObservation,
    Estimate,
    FaceObservation,
    Hands,
    Kind,
    SeatState,
    Status,
    Switch,
    VehicleState,
    Visibility,
    Vitals,
)
from cabin_monitor.core.seats import SeatSensors
from cabin_monitor.core.stamps import SECOND

_CAMERA_PROBLEMS = {
    CameraHealth.DARK: "shows nothing: too dark, or the lens is covered",
    CameraHealth.CORRUPT: "sends frames that do not decode",
    CameraHealth.FAILED: "sends frames on which the face models fail",
    CameraHealth.FROZEN: "is frozen on one image",
    CameraHealth.STALLED: "cannot turn: its servo is stalled",
    CameraHealth.NO_ANGLE: "has no angle from its servo",
}
_OCCUPANCY_HOLDS = 2 * SECOND
_CAMERA, _FACE, _WEARABLE, _SPEED = "camera", "face", "wearable", "speed"
_HAND_VIEWS = "hand_views"


class SeatMonitor:
    def __init__(self, sensors: SeatSensors, policy: Policy) -> None:
        self.sensors = sensors
        self.book = AlertBook(sensors.seat)
        limits = policy.degraded
        self._driver = DriverRules(policy, self.book) if sensors.seat == DRIVER else None
        self._pulse = PulseRule(policy, sensors.revisit_s, self.book)
        self._hands = HandRules(policy, self.book) if self._driver and sensors.hands else None
        self._breathing = BreathingRule(policy, self.book)
        self._policy = policy
        self._estimates: dict[Kind, EstimateRule] = {}
        self._last_frame: int | None = None
        self._occupancy: tuple[int, Switch] | None = None
        self._face_in_view = False
        watches = []
        if sensors.camera:
            silence = f"no frames from camera {sensors.camera}"
            watches.append(Watch(_CAMERA, silence, limits.camera_s, limits.level))
            if sensors.revisit_s:
                silence = f"camera {sensors.camera} has not looked at this seat lately"
            if self._driver:
                watches.append(
                    Watch(
                        _FACE, silence, limits.driver_eyes_s + sensors.revisit_s, limits.level, 0.5
                    )
                )
            else:  # A passenger may look out of the window; the seat is unknown, not degraded.
                watches.append(Watch(_FACE, silence, limits.camera_s + sensors.revisit_s, None))
        if sensors.wearable:
            watches.append(
                Watch(_WEARABLE, "no data from the wearable", limits.pulse_s, limits.level)
            )
        if sensors.vehicle:
            silence = "no speed from CAN; driver rules stay armed"
            watches.append(Watch(_SPEED, silence, limits.speed_s, limits.level))
        if sensors.hand_views:
            silence = "no usable frames from any hand view"
            watches.append(Watch(_HAND_VIEWS, silence, limits.camera_s, limits.level))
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
                self._face_in_view = face.visibility is Visibility.TRACKED
                self._pulse.observe_face(stamp, face)
                if self._hands:
                    self._hands.observe_face(stamp, face)
                if self._driver and not self._is_empty(stamp):
                    self._driver.observe_face(stamp, face)
        self._last_frame = stamp

    def observe_vitals(self, vitals: Vitals) -> None:
        self._breathing.observe(vitals)
        if is_about_pulse(vitals):
            problem = pulse_problem(vitals, self.sensors.seat)
            self._watches[_WEARABLE].report(vitals.stamp, problem, self.book)
            self._pulse.observe_vitals(vitals, usable=not problem)

    def observe_own(self, sample: Estimate | Hands | Acknowledgement) -> None:
        """A sample that names this seat."""
        if isinstance(sample, Estimate):
            self._observe_estimate(sample)
        elif isinstance(sample, Hands):
            self._observe_hands(sample)
        else:
            self.book.acknowledge(sample.stamp, sample.kind)

    def _observe_hands(self, hands: Hands) -> None:
        if hands.working_views and _HAND_VIEWS in self._watches:
            self._watches[_HAND_VIEWS].report(hands.stamp, "", self.book)
        if self._hands:
            self._hands.observe(hands)

    def _observe_estimate(self, estimate: Estimate) -> None:
        kind = estimate.kind
        if kind not in self._estimates:
            self._estimates[kind] = EstimateRule(kind, self._policy, self.book)
        self._estimates[kind].observe(estimate)

    def observe_vehicle(self, vehicle: VehicleState) -> None:
        for signals in vehicle.seats:
            if signals.seat == self.sensors.seat:
                self._occupancy = vehicle.stamp, signals.occupied
        for rule in self._estimates.values():
            rule.gate.update(vehicle)
        for gate in self._hands.gates if self._hands else ():
            gate.update(vehicle)
        if self._driver:
            self._driver.observe_vehicle(vehicle)
            if vehicle.speed_mps is not None:
                self._watches[_SPEED].report(vehicle.stamp, "", self.book)

    def tick(self, now: int) -> None:
        self._pulse.tick(now)
        self._breathing.tick(now)
        if self._hands:
            self._hands.tick(now)
        for rule in self._estimates.values():
            rule.tick(now)
        if self._driver:
            self._driver.tick(now)
        empty = self._is_empty(now)
        for name, watch in self._watches.items():
            if empty and name in {_FACE, _WEARABLE}:
                watch.excuse(now)
                self.book.clear(name, now)
            elif name != _FACE or _CAMERA not in self.book.active:  # One cause, one alert.
                watch.tick(now, self.book)
        if empty:
            for source in [source for source, alert in self.book.active.items() if alert.stale]:
                self.book.clear(source, now)

    def state(self, now: int) -> SeatState:
        alerts = tuple(self.book.active.values())
        return SeatState(self.sensors.seat, *self._verdict(now), alerts, self._occupied(now))

    def _occupied(self, now: int) -> Switch:
        fresh = self._occupancy and now - self._occupancy[0] <= _OCCUPANCY_HOLDS
        return self._occupancy[1] if self._occupancy and fresh else Switch.UNKNOWN

    def _is_empty(self, now: int) -> bool:
        # A child may be too light for the seat's sensor.
        return self._occupied(now) is Switch.OFF and not self._face_in_view

    def _verdict(self, now: int) -> tuple[Status, str]:
        alerts = self.book.active.values()
        if occupant := [alert for alert in alerts if alert.is_about_occupant]:
            gravest = max(occupant, key=lambda alert: (alert.level, not alert.stale))
            cause = gravest.cause + (" (stale: evidence lost)" if gravest.stale else "")
            return Status[gravest.level.name], cause
        if self._is_empty(now):
            return Status.EMPTY, "the vehicle senses nobody in this seat"
        missing = {name: watch.missing(now) for name, watch in self._watches.items()}
        if missing.get(_CAMERA):
            del missing[_FACE]
        if causes := [cause for cause in missing.values() if cause]:
            return Status.UNKNOWN, "; ".join(causes)
        if watched := [name for name in (_FACE, _WEARABLE) if name in self._watches]:
            return Status.NORMAL, "nothing amiss: " + ", ".join(watched)
        return Status.UNKNOWN, "no camera or wearable covers this seat"

    def _face_problem(self, stamp: int, face: FaceObservation) -> str:
        if not self._driver:
            return "" if face.visibility is Visibility.TRACKED else face.unobservable_cause
        if self._last_frame is not None and stamp - self._last_frame > MAX_FRAME_STEP:
            return "frames come too rarely to time the eyes"
        return face.unobservable_cause and f"eyes unobservable: {face.unobservable_cause}"
