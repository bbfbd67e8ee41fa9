"""How much each seat's latest beats look like atrial fibrillation."""

import math
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from cabin_monitor.core.onnx import open_model
from cabin_monitor.core.samples import Contribution, Estimate, Kind, Sample, Vitals
from cabin_monitor.core.stage import Stage
from cabin_monitor.estimators.beats import Beats
from cabin_monitor.estimators.bundle import RHYTHM

BEATS = 64
_CLASSES = ("regular", "irregular")
_MEMORY = 0.6  # of the last answer's logit; one odd window is no episode
_SURE = 4.0


class RhythmStage(Stage):
    """Silent on a seat until it has had `BEATS` beats without a gap."""

    def __init__(self, seat_of_topic: Mapping[str, str], model: Path = RHYTHM) -> None:
        self._beats = {topic: Beats(seat) for topic, seat in seat_of_topic.items()}
        self._model = open_model(model)
        self._logits: dict[str, float] = {}

    def receive(self, source: str, sample: Vitals) -> Iterable[Sample]:
        self._beats[source].add(sample)
        return ()

    def tick(self, now: int) -> Iterable[Sample]:
        for beats in self._beats.values():
            intervals, earlier = beats.unbroken(now)[-BEATS:], self._logits.pop(beats.seat, 0)
            if len(intervals) < BEATS:
                continue
            (logits,) = self._model.run(None, {"rr_ms": np.array([intervals], np.float32)})
            latest = min(max(logits.item(), -_SURE), _SURE)
            logit = self._logits[beats.seat] = _MEMORY * earlier + (1 - _MEMORY) * latest
            chance, bpm = 1 / (1 + math.exp(-logit)), 60_000 * BEATS / sum(intervals)
            yield Estimate(
                now,
                beats.seat,
                Kind.IRREGULAR_RHYTHM,
                _CLASSES[logit >= 0],
                f"{'beats as irregular as' if logit >= 0 else 'no sign of'} atrial fibrillation, "
                f"at {bpm:.0f} bpm",
                _CLASSES,
                (1 - chance, chance),
                chance,
                0.5,
                contributions=(Contribution("pulse", 1.0),),
            )
