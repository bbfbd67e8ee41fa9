"""Ties a frame to the angle that the servo measured when it was taken."""

from collections import deque
from collections.abc import Collection
from typing import NamedTuple

from cabin_monitor.core.pixels import Pixels
from cabin_monitor.core.samples import CameraHealth, PanHealth, PanState
from cabin_monitor.core.stamps import SECOND

_FRESH = SECOND // 4
_KEPT = 3 * SECOND


class PanOptics(NamedTuple):
    tolerance_deg: float
    settle: int
    view_deg: float
    wide_deg: float | None  # of the image that a virtual pan cuts from


class Aim(NamedTuple):
    health: CameraHealth
    angle_deg: float | None = None
    stop: float | None = None


class Panning:
    def __init__(self, optics: PanOptics, stops: Collection[float]) -> None:
        self._optics, self._stops = optics, stops
        self._states: deque[PanState] = deque()

    def add(self, state: PanState) -> None:
        self._states.append(state)
        while self._states[0].stamp < state.stamp - _KEPT:
            self._states.popleft()

    def aim(self, stamp: int) -> Aim:
        """Uses no angle from after the capture, so it does not matter which came first."""
        before = [state for state in self._states if state.stamp <= stamp]
        if not before or stamp - before[-1].stamp > _FRESH or before[-1].angle_deg is None:
            return Aim(CameraHealth.NO_ANGLE)
        angle = before[-1].angle_deg
        if before[-1].health is PanHealth.STALLED:
            return Aim(CameraHealth.STALLED, angle)
        stop = min(self._stops, key=lambda one: abs(one - angle))
        for state in reversed(before):
            angles = (state.angle_deg, state.target_deg)
            if any(one is None or abs(one - stop) > self._optics.tolerance_deg for one in angles):
                break
            if stamp - state.stamp >= self._optics.settle:
                return Aim(CameraHealth.OK, angle, stop)
        return Aim(CameraHealth.MOVING, angle)

    def seen(self, image: Pixels, angle_deg: float | None) -> Pixels:
        """The part of a wide image that a virtual pan shows; a real one's image as it is."""
        if (wide_deg := self._optics.wide_deg) is None:
            return image
        full = image.shape[1]
        width = min(round(full * self._optics.view_deg / wide_deg), full)
        left = round(full * (0.5 - (angle_deg or 0) / wide_deg) - width / 2)
        return image[:, min(max(left, 0), full - width) :][:, :width].copy()
