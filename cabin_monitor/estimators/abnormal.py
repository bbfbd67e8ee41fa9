"""The two stages of IC3M on one seat: reconstruction of what is missing, then classification."""

from collections.abc import Iterable

import numpy as np

from cabin_monitor.core.onnx import open_model
from cabin_monitor.core.samples import CabinWindow, Embedding, Sample, SeatFeatures
from cabin_monitor.core.stage import Stage
from cabin_monitor.estimators import verdicts
from cabin_monitor.estimators.bundle import Bundle
from cabin_monitor.estimators.examiner import Examiner

RECONSTRUCTION, CLASSIFIER = "reconstruction.onnx", "classifier.onnx"


class ReconstructionStage(Stage):
    def __init__(self, seat: str, bundle: Bundle, hop_s: int) -> None:
        self._seat, self._modalities = seat, bundle.card.inputs.modalities
        self._examiner = Examiner(bundle.card, seat, hop_s)
        self._model = open_model(bundle.read(RECONSTRUCTION))

    def receive(self, source: str, sample: CabinWindow) -> Iterable[Sample]:
        admitted = self._examiner.examine(sample)
        if admitted is None:
            return ()
        if isinstance(admitted, str):
            return (SeatFeatures(sample.stamp, self._seat, (), admitted),)
        values, used = admitted
        feed = {"features": values[None], "present": used[None].astype(np.float32)}
        vectors, errors = (output[0].tolist() for output in self._model.run(None, feed))
        embeddings = tuple(
            Embedding(name, tuple(vector), not measured, error)
            for name, vector, measured, error in zip(
                self._modalities, vectors, used.tolist(), errors, strict=True
            )
        )
        return (SeatFeatures(sample.stamp, self._seat, embeddings),)


class ClassifierStage(Stage):
    def __init__(self, bundle: Bundle) -> None:
        self._card = bundle.card
        self._model = open_model(bundle.read(CLASSIFIER))
        self._kept = verdicts.leave_one_out(len(self._card.inputs.modalities))

    def receive(self, source: str, sample: SeatFeatures) -> Iterable[Sample]:
        card, embeddings = self._card, sample.embeddings
        if [one.modality for one in embeddings] != card.inputs.modalities:
            why = sample.problem or "the features are another bundle's"
            return (verdicts.unknown(sample.stamp, sample.seat, card.kind, why),)
        vectors = np.array([one.values for one in embeddings], np.float32)
        present = np.array([[not one.reconstructed for one in embeddings]], np.float32)
        feed = {
            "embeddings": vectors * self._kept[:, :, None],
            "present": present.repeat(len(self._kept), axis=0),
        }
        (logits,) = self._model.run(None, feed)
        measured = [one.modality for one in embeddings if not one.reconstructed]
        inferred = [one.modality for one in embeddings if one.reconstructed]
        return (verdicts.estimate(card, sample.stamp, sample.seat, logits, measured, inferred),)
