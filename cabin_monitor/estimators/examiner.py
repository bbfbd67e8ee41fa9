"""Decides whether a bundle may answer on a seat's latest window."""

from typing import NamedTuple

import numpy as np

from cabin_monitor.core.pixels import Array
from cabin_monitor.core.samples import CabinWindow
from cabin_monitor.core.stamps import SECOND
from cabin_monitor.estimators.bundle import Card
from cabin_monitor.estimators.features import STATISTICS, FeatureTrack

_REPEAT_UNKNOWN_AFTER = 10 * SECOND
_LONGEST_GAP_S = 3600


class Admitted(NamedTuple):
    values: Array
    used: Array  # per modality


class Examiner:
    def __init__(self, card: Card, seat: str, hop_s: int) -> None:
        self._card, self._seat, self._hop = card, seat, hop_s * SECOND
        spec = card.inputs
        self._track, self._membership = FeatureTrack(spec), spec.membership
        self._modality_of = {name: m for m, names in spec.channels.items() for name in names}
        unbounded = (-np.inf, np.inf)
        self._low, self._high = np.array(
            [[card.ranges.get(n, {}).get(s, unbounded) for s in STATISTICS] for n in spec.names]
        ).transpose(2, 0, 1)
        self._needs = card.needs()
        self._heard: dict[str, int] = {}
        self._stamp: int | None = None
        self._refused_until = -1

    def examine(self, window: CabinWindow) -> Admitted | str | None:
        """The model's input, or why the answer is unknown; None when no answer is due."""
        now = window.stamp
        missed_s = 0 if self._stamp is None else (now - self._stamp) // SECOND - 1
        self._stamp = now
        for _ in range(min(missed_s, _LONGEST_GAP_S)):
            self._track.push((), ())
        for seat in window.seats:
            if seat.seat == self._seat:
                self._track.push(seat.channels, seat.values)
                for name in seat.channels:
                    self._heard[self._modality_of.get(name, "")] = now
        if now % self._hop or now < self._refused_until:
            return None
        verdict = self._verdict(now)
        if isinstance(verdict, str):
            self._refused_until = now + _REPEAT_UNKNOWN_AFTER
        return verdict

    def _verdict(self, now: int) -> Admitted | str:
        card, spec = self._card, self._card.inputs
        since = now - spec.window_s * SECOND // 2
        heard = [name for name in spec.modalities if self._heard.get(name, since) > since]
        if not card.best_within(heard):
            has = " and ".join(heard) or "nothing"
            return f"too little evidence: the seat has {has}; the model needs {self._needs}"
        values, raw, present = self._track.features()
        ready = [name for name, known in zip(spec.modalities, present, strict=True) if known]
        if not (combination := card.best_within(ready)):
            return "too little evidence yet: the window or the person's baseline is still filling"
        used = np.array([name in combination.modalities for name in spec.modalities])
        strange = ((raw < self._low) | (raw > self._high)) & (self._membership @ used)[:, None]
        if strange.any():
            channel, statistic = np.argwhere(strange)[0]
            return f"unlike the training data: the {STATISTICS[statistic]} of {spec.names[channel]}"
        return Admitted(values, used)
