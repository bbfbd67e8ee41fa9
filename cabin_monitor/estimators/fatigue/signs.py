"""Fatigue with no training: each sign, against the driver's own start of the drive."""

import math
from collections import deque
from collections.abc import Iterable
from typing import Any

import numpy as np

from cabin_monitor.core.onnx import open_model
from cabin_monitor.core.samples import (
    DRIVER,
    CameraObservation,
    Contribution,
    Estimate,
    Eyes,
    FaceObservation,
    Kind,
    Sample,
    VehicleState,
)
from cabin_monitor.core.stage import Stage
from cabin_monitor.core.stamps import SECOND, nanoseconds, seconds
from cabin_monitor.estimators.bundle import BLINKS
from cabin_monitor.estimators.fatigue import ALERTING, LEVELS
from cabin_monitor.estimators.fatigue.blinks import BlinkFinder, BlinkHistory
from cabin_monitor.estimators.verdicts import softmax, unknown

_MINUTE = 60 * SECOND
_RECENT, _EVENTS_COUNT_FOR, _BREAK = 3 * _MINUTE, 10 * _MINUTE, 15 * _MINUTE
_LEAST_OBSERVED, _STALE_AFTER, _LONGEST_STEP = _MINUTE, 10 * SECOND, SECOND * 3 // 4
_USUAL_PERCLOS, _ALERT_PERCLOS, _USUAL_BLINK_S = 0.05, 0.1, 0.3
_YAWN_S, _NOD_DEG, _NOD_S, _MOVING_MPS = 2, 15, (0.3, 3), 1
# Per sign: where it starts to count, where it counts fully, and how far it alone can go.
_SIGNS = {
    "eyes closed": (0.02, 0.12, 0.9),  # share of the time, over the baseline's
    "long blinks": (1.2, 2, 0.5),  # times the baseline's
    "yawns": (0.5, 4, 0.55),  # in ten minutes
    "nods": (0, 3, 0.7),
    "time at the wheel": (2, 4.5, 0.3),  # hours since a break
    "blink pattern": (0.4, 0.9, 0.4),  # the blink model's drowsiness
}
_LEVEL_WIDTH = 0.5


class _Driver:
    def __init__(self, baseline: int) -> None:
        self.last_seen = 0
        self._baseline = baseline
        self._finder, self.blinks = BlinkFinder(), BlinkHistory()
        self._steps: deque[tuple[int, int, bool]] = deque()
        self.observed = self._closed = self._alert_time = self._alert_closed = 0
        self._alert_blinks_s: list[float] = []
        self._recent_blinks: deque[tuple[int, float]] = deque(maxlen=200)
        self._events: dict[str, deque[int]] = {"yawns": deque(maxlen=20), "nods": deque(maxlen=20)}
        self._yawning = self._shut_in_dip = False
        self._dip_since: int | None = None

    def observe(self, stamp: int, face: FaceObservation) -> None:
        self._note_events(stamp, face)
        blink = self._finder.update(stamp, face.eye_openness)
        if face.eyes is Eyes.UNOBSERVABLE:
            return
        step, self.last_seen = stamp - self.last_seen, stamp
        step, closed = step * (step <= _LONGEST_STEP), face.eyes is Eyes.CLOSED
        self._steps.append((stamp, step, closed))
        self.observed, self._closed = self.observed + step, self._closed + step * closed
        while self._steps[0][0] < stamp - _RECENT:
            _, old, was_closed = self._steps.popleft()
            self.observed, self._closed = self.observed - old, self._closed - old * was_closed
        # Somebody who is tired from the start must not become their own measure.
        learning = self._alert_time < self._baseline and (face.perclos or 0) < _ALERT_PERCLOS
        if learning:
            self._alert_time += step
            self._alert_closed += step * closed
        if blink:
            self.blinks.add(blink, alert=(face.perclos or 0) < _ALERT_PERCLOS)
            self._recent_blinks.append((stamp, blink.duration_s))
            self._alert_blinks_s += [blink.duration_s] * learning
            if self._alert_time >= self._baseline:
                self.blinks.close_baseline()

    def signs(self, now: int) -> dict[str, float]:
        settled = self._alert_time >= _MINUTE
        usual = self._alert_closed / self._alert_time if settled else _USUAL_PERCLOS
        signs = {"eyes closed": self._closed / self.observed - usual}
        durations = [duration for stamp, duration in self._recent_blinks if stamp > now - _RECENT]
        if len(durations) >= 5:
            usual_s = (
                np.median(self._alert_blinks_s or [_USUAL_BLINK_S]) if settled else _USUAL_BLINK_S
            )
            signs["long blinks"] = float(np.median(durations) / usual_s)
        for name, stamps in self._events.items():
            signs[name] = sum(stamp > now - _EVENTS_COUNT_FOR for stamp in stamps)
        return signs

    def _note_events(self, stamp: int, face: FaceObservation) -> None:
        if face.yawn_s is not None:
            if face.yawn_s >= _YAWN_S and not self._yawning:
                self._events["yawns"].append(stamp)
            self._yawning = face.yawn_s >= _YAWN_S
        if (pitch := face.head_pitch_deg) is None:
            return
        # A nod is a short dip that begins with closed eyes; a glance down begins with open ones.
        if pitch <= -_NOD_DEG and self._dip_since is None:
            self._dip_since = stamp
        elif pitch > -_NOD_DEG / 2:
            dip_s = 0 if self._dip_since is None else seconds(stamp - self._dip_since)
            if self._shut_in_dip and _NOD_S[0] <= dip_s <= _NOD_S[1]:
                self._events["nods"].append(stamp)
            self._dip_since, self._shut_in_dip = None, face.eyes is Eyes.CLOSED


class SignsStage(Stage):
    def __init__(self, baseline_s: float) -> None:
        self._baseline = nanoseconds(baseline_s)
        self._driver = _Driver(self._baseline)
        self._model: Any = None
        self._parked = False
        self._driving: tuple[int, int] | None = None  # since, and until

    def receive(self, source: str, sample: CameraObservation | VehicleState) -> Iterable[Sample]:
        if isinstance(sample, VehicleState):
            self._parked = sample.speed_mps is not None and abs(sample.speed_mps) < _MOVING_MPS
            return ()
        for face in sample.faces:
            if face.seat == DRIVER:
                if self._driver.observed and sample.stamp - self._driver.last_seen > _BREAK:
                    self._driver = _Driver(self._baseline)
                self._driver.observe(sample.stamp, face)
        return ()

    def tick(self, now: int) -> Iterable[Sample]:
        driver = self._driver
        if now - driver.last_seen > _STALE_AFTER or driver.observed < _LEAST_OBSERVED:
            why = "too little evidence: it needs a minute of the driver's eyes"
            return (unknown(now, DRIVER, Kind.FATIGUE, why),)
        if not self._parked:
            fresh = self._driving is None or now - self._driving[1] > _BREAK
            self._driving = (now if fresh or not self._driving else self._driving[0]), now
        signs = driver.signs(now)
        if self._driving and now - self._driving[1] <= _BREAK:
            signs["time at the wheel"] = seconds(self._driving[1] - self._driving[0]) / 3600
        if (scores := driver.blinks.scores()) is not None:
            self._model = self._model or open_model(BLINKS)
            (logits,) = self._model.run(None, {"blinks": scores[None]})
            signs["blink pattern"] = float(softmax(logits[0]) @ [0, 0.5, 1])
        return (_estimate(now, signs),)


def _estimate(now: int, signs: dict[str, float]) -> Estimate:
    """Each sign takes its share of what the others leave, so several mild ones add up."""
    weights = {
        name: most * min(max((signs[name] - start) / (full - start), 0), 1)
        for name, (start, full, most) in _SIGNS.items()
        if name in signs
    }
    level = (len(LEVELS) - 1) * (1 - math.prod(1 - weight for weight in weights.values()))
    chances = softmax(-(((np.arange(len(LEVELS)) - level) / _LEVEL_WIDTH) ** 2) / 2).tolist()
    total = sum(weights.values()) or 1
    shares = sorted(
        (Contribution(n, w / total) for n, w in weights.items()), key=lambda c: -c.share
    )
    label, named = (
        LEVELS[round(level)],
        ", ".join(one.modality for one in shares if one.share > 0.15),
    )
    cause = f"{label} fatigue, from {named}" if round(level) else "no sign of fatigue"
    concern = sum(chances[-len(ALERTING) :])
    return Estimate(
        now,
        DRIVER,
        Kind.FATIGUE,
        label,
        cause,
        LEVELS,
        tuple(chances),
        concern,
        0.5,
        contributions=tuple(shares),
    )
