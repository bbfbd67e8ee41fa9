"""Stress on each seat that a bundle serves."""

from collections.abc import Iterable, Mapping

from cabin_monitor.core.onnx import open_model
from cabin_monitor.core.samples import CabinWindow, Sample
from cabin_monitor.core.stage import Stage
from cabin_monitor.estimators import verdicts
from cabin_monitor.estimators.bundle import MODEL, Bundle
from cabin_monitor.estimators.examiner import Examiner


class StressStage(Stage):
    def __init__(self, bundles: Mapping[str, Bundle], hop_s: int) -> None:
        models = {one: open_model(one.read(MODEL)) for one in set(bundles.values())}
        self._seats = [
            (seat, one.card, models[one], Examiner(one.card, seat, hop_s))
            for seat, one in bundles.items()
        ]

    def receive(self, source: str, sample: CabinWindow) -> Iterable[Sample]:
        for seat, card, model, examiner in self._seats:
            admitted = examiner.examine(sample)
            if isinstance(admitted, str):
                yield verdicts.unknown(sample.stamp, seat, card.kind, admitted)
            elif admitted:
                yield verdicts.ask(model, card, sample.stamp, seat, *admitted)
