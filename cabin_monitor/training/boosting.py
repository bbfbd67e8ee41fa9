"""Gradient boosting on the labelled windows: the baseline that a network has to beat."""

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from cabin_monitor.core.pixels import Array
from cabin_monitor.training.models import Job
from cabin_monitor.training.windows import Windows


class Boosting:
    def __init__(self, windows: Windows, job: Job) -> None:
        labelled = windows.labelled
        table = labelled.values.reshape(len(labelled), -1)
        self._columns = np.isfinite(table).any(axis=0)
        self._trees = HistGradientBoostingClassifier(
            max_depth=4,
            max_bins=63,
            max_features=0.3,
            min_samples_leaf=min(20, len(table) // 10 + 1),
            class_weight="balanced",
            early_stopping=False,
            random_state=job.seed,
        ).fit(table[:, self._columns], labelled.label)

    def logits(self, windows: Windows) -> Array:
        chances = np.zeros((len(windows), len(windows.classes)))
        table = windows.values.reshape(len(windows), -1)[:, self._columns]
        chances[:, self._trees.classes_] = self._trees.predict_proba(table)
        return np.log(chances + 1e-9)
