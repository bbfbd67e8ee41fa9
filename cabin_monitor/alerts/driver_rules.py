"""The rules on the driver's face: closed eyes, eyes off the road, yawns."""

from collections import deque

from cabin_monitor.alerts.book import AlertBook
from cabin_monitor.alerts.excuses import Excuses
from cabin_monitor.alerts.policy import DistractionPolicy, EyesClosedPolicy, Policy, YawnPolicy
from cabin_monitor.alerts.speed_gate import SpeedGate
from cabin_monitor.alerts.spell import Spell
from cabin_monitor.core.samples import Eyes, FaceObservation, Gaze, Kind, VehicleState
from cabin_monitor.core.stamps import SECOND, nanoseconds, seconds

# Between frames further apart, a whole blink or glance could hide.
MAX_FRAME_STEP = SECOND * 3 // 4
_EYES, _GAZE, _MOUTH = "eyes", "gaze", "mouth"
_NO_DIRECTION = "face turned from the camera or hidden"


class ClosedEyesRule:
    def __init__(self, policy: EyesClosedPolicy, gate: SpeedGate, book: AlertBook) -> None:
        self.closure = Spell(MAX_FRAME_STEP)
        self._policy, self._gate, self._book = policy, gate, book
        self._gravest_first = (
            (Kind.UNRESPONSIVE, policy.unresponsive),
            (Kind.SLEEP, policy.sleep),
            (Kind.MICROSLEEP, policy.microsleep),
        )

    def observe(self, stamp: int, face: FaceObservation) -> None:
        closure, policy = self.closure, self._policy
        alerting = _EYES in self._book.active
        if not alerting and (closure.is_stale(stamp) or not self._gate.is_open(stamp)):
            closure.restart()
        closed = None if face.eyes is Eyes.UNOBSERVABLE else face.eyes is Eyes.CLOSED
        closure.update(stamp, closed)
        if closed:
            for kind, rung in self._gravest_first:
                if rung.reached(closure.held):
                    cause = f"eyes closed for {seconds(closure.held):.1f} s"
                    self._book.hold(_EYES, stamp, kind, rung.level, cause)
                    break
        elif closure.absent >= nanoseconds(policy.clear_s if alerting else policy.bridge_s):
            closure.restart()
            self._book.clear(_EYES, stamp)


class DistractionRule:
    def __init__(self, policy: DistractionPolicy, gate: SpeedGate, book: AlertBook) -> None:
        self.glance = Spell(MAX_FRAME_STEP)
        self._policy, self._gate, self._book = policy, gate, book
        self.excuses = Excuses(policy)
        self._steps_away: deque[tuple[int, int]] = deque()
        self._total_away = 0
        self._glance_at_warning = 0
        self._direction = Gaze.UNKNOWN

    def observe(self, stamp: int, face: FaceObservation) -> None:
        alert = self._book.active.get(_GAZE)
        unresponsive = alert is not None and alert.kind is Kind.UNRESPONSIVE
        if alert is None and self.glance.is_stale(stamp):
            self.glance.restart()
        away = face.is_away
        if away and face.gaze is not Gaze.UNKNOWN:
            self._direction = face.gaze
        if self.excuses.covers(stamp, self._direction if away else Gaze.ROAD) and not alert:
            away = False
        self.glance.update(stamp, away)
        if away is None:
            return
        asleep = self._book.active.get(_EYES)
        if (asleep and not asleep.stale) or not (unresponsive or self._gate.is_open(stamp)):
            self._end(stamp)
            return
        self._accumulate(stamp, self.glance.step if away else 0)
        if away:
            self._look_away(stamp, unresponsive=unresponsive)
        else:
            self._look_ahead(stamp, face)

    def _look_away(self, stamp: int, *, unresponsive: bool) -> None:
        policy, held = self._policy, self.glance.held
        direction = (
            _NO_DIRECTION if self._direction is Gaze.UNKNOWN else f"looking {self._direction}"
        )
        warned = _GAZE in self._book.active
        if not warned:
            self._glance_at_warning = held
        cause = f"eyes off the road for {seconds(held):.1f} s, {direction}"
        if warned and policy.unresponsive.reached(held - self._glance_at_warning):
            level = policy.unresponsive.level
            self._book.hold(_GAZE, stamp, Kind.UNRESPONSIVE, level, f"{cause}, despite a warning")
        elif unresponsive:
            return
        elif policy.long_glance.reached(held):
            self._book.hold(_GAZE, stamp, Kind.DISTRACTION, policy.long_glance.level, cause)
        elif self._adds_up():
            total = seconds(self._total_away)
            cause = f"eyes off the road for {total:.1f} s of the last {policy.window_s:g} s"
            self._book.hold(_GAZE, stamp, Kind.DISTRACTION, policy.long_glance.level, cause)

    def _look_ahead(self, stamp: int, face: FaceObservation) -> None:
        policy, attentive = self._policy, self.glance.absent
        if attentive >= nanoseconds(policy.bridge_s):
            self.glance.restart()
            self._glance_at_warning = 0
            if face.gaze is Gaze.ROAD:
                self._direction = Gaze.UNKNOWN
        if not self._adds_up():
            if attentive >= nanoseconds(policy.clear_s):
                self._book.clear(_GAZE, stamp)
        elif attentive >= nanoseconds(policy.clear_accumulated_s):
            self._end(stamp)

    def _accumulate(self, stamp: int, step: int) -> None:
        if step:
            self._steps_away.append((stamp, step))
            self._total_away += step
        oldest = stamp - nanoseconds(self._policy.window_s)
        while self._steps_away and self._steps_away[0][0] <= oldest:
            self._total_away -= self._steps_away.popleft()[1]

    def _adds_up(self) -> bool:
        return self._total_away >= nanoseconds(self._policy.accumulated_s)

    def _end(self, stamp: int) -> None:
        self._book.clear(_GAZE, stamp)
        self.glance.restart()
        self._steps_away.clear()
        self._total_away = 0


class YawnRule:
    def __init__(self, policy: YawnPolicy, gate: SpeedGate, book: AlertBook) -> None:
        self.mouth = Spell(MAX_FRAME_STEP)
        self._rung, self._gate, self._book = policy.mouth_wide, gate, book

    def observe(self, stamp: int, face: FaceObservation) -> None:
        self.mouth.update(stamp, None if face.yawn_s is None else face.yawn_s > 0)
        if face.yawn_s is None:
            return
        if not self._rung.reached(nanoseconds(face.yawn_s)):
            self._book.clear(_MOUTH, stamp)
        elif self._gate.is_open(stamp):
            cause = f"yawned for {face.yawn_s:.1f} s"
            self._book.hold(_MOUTH, stamp, Kind.YAWN, self._rung.level, cause)


class DriverRules:
    def __init__(self, policy: Policy, book: AlertBook) -> None:
        self._book = book
        self._gates = [
            SpeedGate(policy.speed, rule.min_speed_kmh)
            for rule in (policy.eyes_closed, policy.distraction, policy.yawn)
        ]
        eyes = ClosedEyesRule(policy.eyes_closed, self._gates[0], book)
        gaze = DistractionRule(policy.distraction, self._gates[1], book)
        mouth = YawnRule(policy.yawn, self._gates[2], book)
        self._rules, self._excuses = (eyes, gaze, mouth), gaze.excuses
        self._evidence = {_EYES: eyes.closure, _GAZE: gaze.glance, _MOUTH: mouth.mouth}

    def observe_vehicle(self, vehicle: VehicleState) -> None:
        self._excuses.observe_vehicle(vehicle)
        for gate in self._gates:
            gate.update(vehicle)

    def observe_face(self, stamp: int, face: FaceObservation) -> None:
        for rule in self._rules:
            rule.observe(stamp, face)
        self.tick(stamp)

    def tick(self, now: int) -> None:
        for source, spell in self._evidence.items():
            self._book.set_stale(source, now, stale=spell.is_stale(now))
