"""Signs of a heart in sudden trouble: a racing run, beats that stop, a body that gives way."""

import statistics
from collections import deque

from cabin_monitor.alerts.driver_rules import MAX_FRAME_STEP
from cabin_monitor.alerts.policy import CollapsePolicy, RunPolicy
from cabin_monitor.alerts.spell import Spell
from cabin_monitor.core.samples import Contact, Eyes, FaceObservation, Visibility, Vitals
from cabin_monitor.core.stamps import SECOND, nanoseconds, seconds

_CLEAN_BEATS = 20  # before a run; a strap that has just lost contact invents beats
_SHORTEST_BEAT_MS, _LONGEST_BEAT_MS = 150, 4000
_RUN_COUNTS_FOR = 10 * SECOND
_PACKET_STEP = 4 * SECOND
_UPRIGHT_FOR = SECOND
_FACE_COUNTS_FOR_S = 10


class RacingRun:
    """Notices a few very fast beats in a row, which may be the last that a strap can count."""

    def __init__(self, policy: RunPolicy) -> None:
        self.bpm = 0.0
        self._policy = policy
        self._before: deque[float] = deque(maxlen=_CLEAN_BEATS)
        self._run: deque[float] = deque(maxlen=policy.beats)
        self._seen: int | None = None
        self._last_packet = 0

    def observe(self, vitals: Vitals) -> None:
        if vitals.contact is Contact.NO or vitals.stamp - self._last_packet > _PACKET_STEP:
            self._distrust()
        self._last_packet = vitals.stamp
        for interval in () if vitals.contact is Contact.NO else vitals.rr_ms:
            if not _SHORTEST_BEAT_MS <= interval <= _LONGEST_BEAT_MS:
                self._distrust()
            elif interval * self._policy.bpm > 60_000:
                self._before.append(interval)
                self._run.clear()
            else:
                self._run.append(interval)
                self._judge(vitals.stamp)

    def is_recent(self, stamp: int) -> bool:
        return self._seen is not None and stamp - self._seen <= _RUN_COUNTS_FOR

    def _judge(self, stamp: int) -> None:
        if len(self._run) == self._policy.beats and len(self._before) == _CLEAN_BEATS:
            interval = statistics.fmean(self._run)
            if statistics.median(self._before) >= self._policy.times_usual * interval:
                self._seen, self.bpm = stamp, 60_000 / interval

    def _distrust(self) -> None:
        self._before.clear()
        self._run.clear()


class LostBeats:
    """Packets that go on, report skin contact and hold no beat, straight after a pulse."""

    def __init__(self) -> None:
        self.duration = 0
        self._last_beat: int | None = None
        self._last: Vitals | None = None
        self._sends_intervals = False

    def observe(self, vitals: Vitals, *, usable: bool) -> None:
        last, self._last = self._last, vitals
        # A strap that gives intervals repeats its last rate for a while after they stop.
        repeated = self._sends_intervals and last and last.heart_rate_bpm == vitals.heart_rate_bpm
        beats = bool(vitals.rr_ms or (vitals.heart_rate_bpm and not repeated))
        if beats:
            self._last_beat = vitals.stamp if usable else None
            self._sends_intervals = bool(vitals.rr_ms)
        elif (
            vitals.contact is not Contact.YES
            or not last
            or vitals.stamp - last.stamp > _PACKET_STEP
        ):
            self._last_beat = None
        self.duration = 0 if self._last_beat is None else vitals.stamp - self._last_beat


class Slump:
    """Closed eyes or a fallen head. A face that sinks out of view stays as it was last seen."""

    def __init__(self, policy: CollapsePolicy, revisit_s: float) -> None:
        self._policy = policy
        self._counts_for = nanoseconds(_FACE_COUNTS_FOR_S + revisit_s)
        self._spell = Spell(MAX_FRAME_STEP)
        self._sign = self._last_seen_as = ""
        self._stamp = 0

    def observe(self, stamp: int, face: FaceObservation) -> None:
        if stamp - self._stamp > self._counts_for:
            self._spell.restart()
        if face.visibility is Visibility.TRACKED:
            self._last_seen_as = self._sign_in(face)
        elif face.visibility is not Visibility.LOST or "head" not in self._last_seen_as:
            self._spell.update(stamp, None)
            return
        self._stamp, self._sign = stamp, self._last_seen_as or self._sign
        self._spell.update(stamp, bool(self._last_seen_as))
        if self._spell.absent >= (_UPRIGHT_FOR if self.words(stamp) else 1):
            self._spell.restart()

    def words(self, now: int) -> str:
        """Empty unless the slump has lasted and was seen lately."""
        if now - self._stamp > self._counts_for or not self._policy.slumped.reached(
            self._spell.held
        ):
            return ""
        return f"{self._sign} for {seconds(self._spell.held):.0f} s"

    @property
    def is_over(self) -> bool:
        return self._spell.absent >= _UPRIGHT_FOR

    def _sign_in(self, face: FaceObservation) -> str:
        if (face.head_pitch_deg or 0) <= -self._policy.head_down_deg:
            return "head slumped"
        if abs(face.head_roll_deg or 0) >= self._policy.head_tilt_deg:
            return "head fallen to one side"
        return "eyes closed" if face.eyes is Eyes.CLOSED else ""
