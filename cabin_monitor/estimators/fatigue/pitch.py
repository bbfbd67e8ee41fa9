"""The pitch of voiced speech, by YIN (de Cheveigné and Kawahara 2002)."""

from collections.abc import Iterable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cabin_monitor.core.pixels import Array
from cabin_monitor.core.samples import Glimpse, Sample, Sound
from cabin_monitor.core.stage import Stage

LOWEST_HZ, HIGHEST_HZ = 65, 450
STEP_S, _SPAN_S = 0.01, 0.03
_VOICED_BELOW, _QUIETEST = 0.2, 0.003


def pitch_hz(sound: Array, rate_hz: int) -> Array:
    """For every 10 ms of sound from -1 to 1; NaN where it is not voiced."""
    span, longest = round(_SPAN_S * rate_hz), rate_hz // LOWEST_HZ + 1
    if len(sound) < span + longest:
        return np.empty(0)
    frames = sliding_window_view(sound, span + longest)[:: round(STEP_S * rate_hz)]
    size = 1 << (span + longest).bit_length()
    spectra = np.fft.rfft(frames, size) * np.fft.rfft(frames[:, :span], size).conj()
    sums = np.pad(np.square(frames).cumsum(axis=1), ((0, 0), (1, 0)))
    energy = sums[:, span:] - sums[:, : longest + 1]
    difference = energy[:, :1] + energy - 2 * np.fft.irfft(spectra, size)[:, : longest + 1]
    scaled = difference * np.arange(longest + 1) / difference.cumsum(axis=1).clip(1e-12)
    dips = (scaled[:, 1:-1] < _VOICED_BELOW) & (scaled[:, 1:-1] <= scaled[:, 2:])
    dips[:, : rate_hz // HIGHEST_HZ - 1] = False
    lag, rows = dips.argmax(axis=1) + 1, np.arange(len(frames))
    before, at, after = (difference[rows, lag + n] for n in (-1, 0, 1))
    between = ((before - after) / (2 * (before - 2 * at + after)).clip(1e-12)).clip(-0.9, 0.9)
    voiced = dips.any(axis=1) & (frames[:, :span].std(axis=1) > _QUIETEST)
    return np.where(voiced, rate_hz / (lag + between), np.nan)


class PitchStage(Stage):
    """For each second of sound: its mean pitch in octaves above 150 Hz, and its voiced share."""

    def __init__(self, rate_hz: int) -> None:
        self._rate_hz, self._waiting = rate_hz, b""

    def receive(self, source: str, sample: Sound) -> Iterable[Sample]:
        self._waiting += sample.data
        if len(self._waiting) < 2 * self._rate_hz:
            return ()
        sound = np.frombuffer(self._waiting, "<i2", len(self._waiting) // 2) / 32768
        self._waiting = self._waiting[2 * len(sound) :]
        pitch = pitch_hz(sound, self._rate_hz)
        voiced = np.log2(pitch[np.isfinite(pitch)] / 150)
        values = [voiced.mean() if len(voiced) else 0, len(voiced) / len(pitch)]
        return (Glimpse(sample.stamp, "voice", np.array(values, np.float32)),)
