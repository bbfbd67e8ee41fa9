"""How a simulated person looks, moves and beats at each moment."""

import bisect
import math
import random
from collections.abc import Iterator
from itertools import count, takewhile
from typing import Any

from cabin_monitor.core.samples import Contact, Vitals
from cabin_monitor.core.stamps import SECOND
from cabin_monitor.simulation.heads import Expression, Looks
from cabin_monitor.simulation.script import Act, Script

_SKINS = ((150, 175, 222), (112, 150, 202), (165, 188, 232), (82, 116, 168), (128, 165, 210))
_HAIRS = ((28, 28, 34), (34, 50, 78), (48, 76, 112), (66, 66, 70))
_BLINK_S, _DROWSY_BLINK_S = 0.16, 0.6


class Person:
    def __init__(self, seat: str, script: Script, seed: int) -> None:
        self._seat, self._script = seat, script
        self._random = rng = random.Random(f"{seed} {seat}")
        shirt = (rng.randint(50, 170), rng.randint(50, 140), rng.randint(40, 150))
        self.looks = Looks(rng.choice(_SKINS), rng.choice(_HAIRS), shirt, rng.random() < 0.3)
        self._resting_bpm = rng.uniform(62, 82)
        self._phase = rng.uniform(0, math.tau)
        self._blinks = [-1.0]
        while self._blinks[-1] < script.duration_s:
            drowsy = script.amount(seat, Act.DROWSY, self._blinks[-1])
            self._blinks.append(self._blinks[-1] + rng.uniform(2.5, 5.5) * (1 - 0.2 * drowsy))

    def expression(self, time_s: float, forward_yaw_deg: float) -> Expression:
        def amount(act: Act, ramp_s: float) -> float:
            return self._script.amount(self._seat, act, time_s, ramp_s)

        turn = 50 * (amount(Act.LOOK_LEFT, 0.3) - amount(Act.LOOK_RIGHT, 0.3))
        sway = 3 * math.sin(time_s * 0.5 + self._phase)
        blinking = time_s - self._blinks[bisect.bisect(self._blinks, time_s) - 1] < (
            _DROWSY_BLINK_S if amount(Act.DROWSY, 0.01) else _BLINK_S
        )
        # Rounded, so that a head that keeps still is drawn once.
        return Expression(
            round(forward_yaw_deg + turn + sway),
            round(-12 - 35 * amount(Act.LOOK_DOWN, 0.3)),
            0 if blinking else round(1 - amount(Act.EYES_CLOSED, 0.15), 1),
            round(amount(Act.YAWN, 0.6), 1),
            sunglasses=amount(Act.SUNGLASSES, 0.01) > 0,
        )

    def vitals(self, start: int) -> Iterator[Vitals]:
        """A chest strap: each second, its mean rate and the beats since the last packet."""
        beat_s = 0.0
        for second in takewhile(lambda n: n < self._script.duration_s, count(1)):
            bpm = self._resting_bpm
            for act, rate in ((Act.PULSE_HIGH, 148), (Act.PULSE_LOW, 34)):
                bpm += (rate - self._resting_bpm) * self._script.amount(self._seat, act, second, 2)
            stress = self._script.amount(self._seat, Act.STRESS, second, 8)
            bpm += 18 * stress
            bpm *= 1 + 0.025 * math.sin(second * 1.5 + self._phase)  # Breathing.
            intervals = []
            while beat_s + (interval_s := 60 / bpm * self._random.gauss(1, 0.015)) <= second:
                beat_s += interval_s
                intervals.append(float(round(interval_s * 1000)))
            if not self._script.amount(self._seat, Act.WEARABLE_DROPOUT, second):
                yield Vitals(
                    start + second * SECOND,
                    self._seat,
                    float(round(bpm)),
                    tuple(intervals),
                    Contact.YES,
                    **self._breath_and_skin(second, stress),
                )

    def _breath_and_skin(self, second: int, stress: float) -> dict[str, Any]:
        if not self._script.has(self._seat, Act.STRESS):
            return {}
        waves = math.sin(second / 2.1) + self._random.gauss(0, 0.3)
        return {
            "breaths_per_minute": round(15 + 5 * stress + 0.3 * waves, 1),
            "skin_conductance_us": round(4 + 2 * stress + (0.01 + 0.15 * stress) * waves, 3),
        }
