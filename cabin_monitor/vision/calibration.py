"""Learns one person's forward direction and open-eye level, starting from defaults."""

import numpy as np

from cabin_monitor.core.samples import Gaze
from cabin_monitor.vision.settings import FaceSettings

_DEFAULT_OPEN_GAP, _SHUT_GAP = 0.28, 0.04
# A shut or nearly shut eye is outside this range, so a sleeper cannot set the level.
_OPEN_GAP_RANGE = (0.14, 0.45)
_DEFAULT_ERROR_DEG = 10  # How much wider the road is while forward is only a default.
_MEMORY_S = 600
_BINS = 100


class Baseline:
    """The median of what was seen within a range; the default until enough has been."""

    def __init__(self, default: float, low: float, high: float, settle_s: float) -> None:
        self.value = self._default = default
        self.confidence = 0.0
        self._low, self._bin_width = low, (high - low) / _BINS
        self._settle_s = settle_s
        self._seconds = np.zeros(_BINS)

    def learn(self, value: float, step_s: float) -> None:
        position = (value - self._low) / self._bin_width
        if not 0 <= position < _BINS or step_s <= 0:
            return
        self._seconds *= 1 - step_s / _MEMORY_S
        self._seconds[int(position)] += step_s
        running = self._seconds.cumsum()
        total = float(running[-1])
        median = self._low + (int(running.searchsorted(total / 2)) + 0.5) * self._bin_width
        self.confidence = min(total / self._settle_s, 1.0)
        self.value = self._default + self.confidence * (median - self._default)


class Calibration:
    """Angles are in the image: yaw to its right, pitch up."""

    def __init__(self, yaw: float, pitch: float, settings: FaceSettings) -> None:
        self._settings = settings
        self._default_yaw, self._default_pitch = yaw, pitch
        settle_s = settings.calibration_s
        self.yaw = Baseline(yaw, yaw - 90, yaw + 90, settle_s)
        self.pitch = Baseline(pitch, pitch - 60, pitch + 60, settle_s)
        self.iris = Baseline(0, -0.25, 0.25, settle_s)
        self.open_gap = Baseline(_DEFAULT_OPEN_GAP, *_OPEN_GAP_RANGE, settle_s / 3)

    def learn(
        self, yaw: float, pitch: float, gap: float | None, iris: float | None, step_s: float
    ) -> None:
        """Takes a moment with the eyes not closed, if the defaults too would call it forward."""
        settings = self._settings
        rise = pitch - self._default_pitch
        if abs(yaw - self._default_yaw) > settings.road_yaw_deg:
            return
        if not -settings.road_down_deg <= rise <= settings.road_up_deg:
            return
        self.yaw.learn(yaw, step_s)
        self.pitch.learn(pitch, step_s)
        if gap is not None:
            self.open_gap.learn(gap, step_s)
        if iris is not None:
            self.iris.learn(iris, step_s)

    def openness(self, gap: float) -> float:
        """0 for a shut eye, 1 for this person's open one."""
        return max(gap - _SHUT_GAP, 0) / (self.open_gap.value - _SHUT_GAP)

    def zone(self, left_deg: float, up_deg: float) -> Gaze:
        """For a gaze measured from the forward direction."""
        settings = self._settings
        doubt = _DEFAULT_ERROR_DEG * (1 - self.yaw.confidence)
        if abs(left_deg) > settings.road_yaw_deg + doubt:
            return Gaze.LEFT if left_deg > 0 else Gaze.RIGHT
        if up_deg < -settings.road_down_deg - doubt:
            return Gaze.DOWN
        return Gaze.UP if up_deg > settings.road_up_deg + doubt else Gaze.ROAD
