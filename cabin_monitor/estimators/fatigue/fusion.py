"""Fatigue by a trained bundle, from a minute of video, thermal video and voice, or any of them."""

from collections import deque
from collections.abc import Iterable, Sequence

import numpy as np

from cabin_monitor.core.onnx import open_model
from cabin_monitor.core.pixels import Array
from cabin_monitor.core.samples import DRIVER, Glimpse, Sample
from cabin_monitor.core.stage import Stage
from cabin_monitor.core.stamps import SECOND
from cabin_monitor.estimators import verdicts
from cabin_monitor.estimators.bundle import MODEL, Bundle

MODALITIES = ("video", "thermal", "voice")
VOICE_STEPS = 22
_LEAST_SHARE, _LEAST_SPEECH_S, _STALE_AFTER = 1 / 3, 2, 10 * SECOND


class Minute:
    """The window's glimpses. Training and the car both sum them up here."""

    def __init__(self, modalities: Sequence[str], window_s: int) -> None:
        self._length = window_s * SECOND
        self._glimpses: dict[str, deque[Glimpse]] = {
            name: deque(maxlen=2 * window_s) for name in modalities
        }

    def add(self, glimpse: Glimpse) -> None:
        if glimpse.modality in self._glimpses:
            self._glimpses[glimpse.modality].append(glimpse)

    def features(self, now: int, width: int) -> tuple[Array, Array]:
        """A row per modality, NaN where it has no value; and which modalities are present."""
        values = np.full((len(self._glimpses), width), np.nan, np.float32)
        for row, (name, kept) in zip(values, self._glimpses.items(), strict=True):
            recent = [one for one in kept if now - self._length < one.stamp <= now]
            if (
                len(recent) < _LEAST_SHARE * self._length / SECOND
                or now - recent[-1].stamp > _STALE_AFTER
            ):
                continue
            table = np.array([one.values for one in recent])
            if name != "voice":
                row[: 2 * table.shape[1]] = np.r_[table.mean(axis=0), table.std(axis=0)]
            elif table[:, 1].sum() >= _LEAST_SPEECH_S:  # A silent driver has no voice to judge.
                steps = [(now - one.stamp) * VOICE_STEPS // self._length for one in recent]
                voiced = np.bincount(steps, table[:, 1], VOICE_STEPS)
                pitch = np.bincount(steps, table.prod(axis=1), VOICE_STEPS) / np.where(
                    voiced, voiced, np.nan
                )
                row[: 2 * VOICE_STEPS] = np.r_[pitch, voiced]
        return values, np.isfinite(values).sum(axis=1) > 0


class FusionStage(Stage):
    def __init__(self, bundle: Bundle) -> None:
        self._card, self._model = bundle.card, open_model(bundle.read(MODEL))
        self._minute = Minute(self._card.inputs.modalities, self._card.inputs.window_s)
        self._width = self._model.get_inputs()[0].shape[2]

    def receive(self, source: str, sample: Glimpse) -> Iterable[Sample]:
        self._minute.add(sample)
        return ()

    def tick(self, now: int) -> Iterable[Sample]:
        card = self._card
        values, present = self._minute.features(now, self._width)
        ready = [name for name, there in zip(card.inputs.modalities, present, strict=True) if there]
        if not (combination := card.best_within(ready)):
            why = f"too little evidence: the model needs {card.needs()}"
            return (verdicts.unknown(now, DRIVER, card.kind, why),)
        used = np.isin(card.inputs.modalities, combination.modalities)
        return (verdicts.ask(self._model, card, now, DRIVER, values, used),)
