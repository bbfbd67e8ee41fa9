"""What the report and the summary say of one seat."""

from cabin_monitor.alerts.driver_rules import MAX_FRAME_STEP
from cabin_monitor.alerts.policy import Policy
from cabin_monitor.alerts.spell import Spell
from cabin_monitor.core.pulse import is_about_pulse, pulse_bpm, pulse_problem
from cabin_monitor.core.samples import (
    DRIVER,
    UNKNOWN,
    Estimate,
    Eyes,
    FaceObservation,
    Hands,
    Kind,
    VehicleState,
    Visibility,
    Vitals,
)
from cabin_monitor.core.seats import SeatSensors
from cabin_monitor.core.stamps import SECOND, nanoseconds, seconds
from cabin_monitor.estimators.fatigue import LEVELS
from cabin_monitor.estimators.hands import EMPTY
from cabin_monitor.estimators.windows import VALID_S, modalities_of
from cabin_monitor.replay.series import Series, Spans

_FACE_SIGNALS = ("eye_openness", "gaze_yaw_deg", "head_pitch_deg", "mouth_openness", "perclos")


class SeatHistory:
    """Times are offsets from the start of the drive."""

    def __init__(self, sensors: SeatSensors, policy: Policy) -> None:
        self.sensors = sensors
        self.coverage = {name: Spans(nanoseconds(VALID_S[name])) for name in modalities_of(sensors)}
        self.signals: dict[str, Series] = {}
        self.behaviour: dict[str, Spans] = {}
        self.hands: dict[str, Spans] = {}
        self.longest_s: dict[str, float] = {}
        self.blinks = 0
        self.known = Spans(2 * SECOND)  # When the seat's status was other than unknown.
        self._spells: dict[str, Spell] = {}
        eyes, gaze = policy.eyes_closed, policy.distraction
        # What interrupts a spell, before and after it is long enough for an alert.
        self._breaks = {
            "eyes_closed": (eyes.microsleep, eyes.bridge_s, eyes.clear_s),
            "eyes_off_road": (gaze.long_glance, gaze.bridge_s, gaze.bridge_s),
        }

    def add_face(self, offset: int, face: FaceObservation) -> None:
        if face.visibility is Visibility.UNSEEN:
            return
        seen = face.eyes is not Eyes.UNOBSERVABLE
        self.coverage["face"].add(offset, holds=face.visibility is Visibility.TRACKED)
        self.coverage["eyes"].add(offset, holds=seen)
        for name in _FACE_SIGNALS:
            self._plot(name, offset, getattr(face, name))
        self.blinks += face.blink_s is not None
        self._time("eyes_closed", offset, face.eyes is Eyes.CLOSED if seen else None)
        if self.sensors.seat == DRIVER:
            self._time("eyes_off_road", offset, face.is_away)
        self.longest_s["yawn"] = max(self.longest_s.get("yawn", 0), face.yawn_s or 0)

    def add_vitals(self, offset: int, vitals: Vitals) -> None:
        if not is_about_pulse(vitals):
            return
        usable = not pulse_problem(vitals, self.sensors.seat)
        self.coverage["pulse"].add(offset, holds=usable)
        self._plot("pulse_bpm", offset, pulse_bpm(vitals) if usable else None)

    def add_breathing(self, offset: int, vitals: Vitals) -> None:
        self._plot(
            "breathing_derived" if vitals.breathing_derived else "breathing",
            offset,
            vitals.breaths_per_minute,
        )

    def add_estimate(self, offset: int, estimate: Estimate) -> None:
        value = estimate.concern
        if value is not None and estimate.kind is Kind.FATIGUE:
            chances = zip(estimate.classes, estimate.probabilities, strict=True)
            value = sum((LEVELS.index(name) + 1) * chance for name, chance in chances)
        self._plot(estimate.kind, offset, value)

    def add_hands(self, offset: int, hands: Hands) -> None:
        for hand in hands.hands:
            doing = (
                hand.held
                if hand.held not in {UNKNOWN, EMPTY}
                else "ear"
                if hand.at_ear
                else hand.location
            )
            own = f"{hand.side.capitalize()} hand: {doing}"
            if doing != UNKNOWN and own not in self.hands:
                self.hands[own] = Spans(SECOND)
            for name, spans in self.hands.items():
                if name.lower().startswith(hand.side):
                    spans.add(offset, holds=name == own)

    def add_vehicle(self, offset: int, vehicle: VehicleState) -> None:
        speed = vehicle.speed_mps
        self.coverage["vehicle"].add(offset, holds=speed is not None)
        self._plot("speed_kmh", offset, None if speed is None else speed * 3.6)
        self._plot("steering_deg", offset, vehicle.steering_deg)

    def close(self, duration: int) -> None:
        for spans in (
            self.known,
            *self.coverage.values(),
            *self.behaviour.values(),
            *self.hands.values(),
        ):
            spans.add(duration, holds=False)

    def _plot(self, name: str, offset: int, value: float | None) -> None:
        if value is not None:
            if name not in self.signals:
                self.signals[name] = Series()
            self.signals[name].add(offset, value)

    def _time(self, name: str, offset: int, holds: bool | None) -> None:
        if name not in self._spells:
            self._spells[name], self.behaviour[name] = Spell(MAX_FRAME_STEP), Spans(MAX_FRAME_STEP)
        spell = self._spells[name]
        rung, before_s, after_s = self._breaks[name]
        break_s = after_s if rung.reached(spell.held) else before_s
        if spell.absent >= nanoseconds(break_s) or spell.is_stale(offset):
            spell.restart()
        spell.update(offset, holds)
        self.behaviour[name].add(offset, holds=bool(holds))
        self.longest_s[name] = max(self.longest_s.get(name, 0), seconds(spell.held))
