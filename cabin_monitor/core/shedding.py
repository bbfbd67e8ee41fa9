"""When a process cannot keep up, other work gives way to the driver's eyes."""

import math
from enum import IntEnum

from cabin_monitor.core.stamps import SECOND

THINNED_PERIOD = SECOND // 2  # Often enough that no sensor counts as silent.
_TOO_LONG_S, _RISES_EVERY_S, _CALM_S = 0.045, 0.5, 5


class Shed(IntEnum):
    """What is thinned to two frames a second. Each level includes those before it."""

    NOTHING = 0
    HAND_VIEWS = 1
    PASSENGERS = 2
    MASKED_IMAGES = 3


class Governor:
    """Goes by how long the driver's frames wait for their worker, on steady time."""

    def __init__(self) -> None:
        self._level = 0
        self._waits = 0.0
        self._risen_s = self._strained_s = -math.inf

    def waited(self, wait_s: float, now_s: float) -> None:
        self._waits += (min(wait_s, 3 * _TOO_LONG_S) - self._waits) / 24  # One hiccup is no load.
        if min(self._waits, wait_s) > _TOO_LONG_S / 2:
            level = int(self.level(now_s))
            if now_s - self._risen_s >= _RISES_EVERY_S:
                level, self._risen_s = min(level + 1, max(Shed)), now_s
            self._level, self._strained_s = level, now_s

    def level(self, now_s: float) -> Shed:
        calm_spells = min((now_s - self._strained_s) / _CALM_S, self._level)
        return Shed(self._level - int(calm_spells))
