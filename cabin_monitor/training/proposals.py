"""Chooses the intervals whose labels would teach a model most. It needs no torch."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cabin_monitor.core.onnx import open_model
from cabin_monitor.core.pixels import Array
from cabin_monitor.estimators.abnormal import CLASSIFIER, RECONSTRUCTION
from cabin_monitor.estimators.bundle import Bundle
from cabin_monitor.estimators.features import STATISTICS, quartile_scaling
from cabin_monitor.estimators.verdicts import softmax
from cabin_monitor.training.timelines import Timeline
from cabin_monitor.training.windows import Windows

_MOST_REFERENCES = 2000
_STANDS_OUT = 0.75


class Proposal(NamedTuple):
    timeline: int
    start_s: float
    end_s: float
    why: str


def propose(
    windows: Windows, timelines: Sequence[Timeline], count: int, bundle: Bundle | None
) -> Iterator[Proposal]:
    """Best first. Each brings most windows nearer to a label; with a bundle, most doubtful ones."""
    centre, scale = quartile_scaling(windows.values)
    points = np.nan_to_num(np.arcsinh((windows.values - centre) / scale)).reshape(len(windows), -1)
    # Without this, the many features' noise would put every window equally far from every other.
    axes = np.linalg.svd(points[:: len(points) // _MOST_REFERENCES + 1], full_matrices=False).Vh[:8]
    places, length_s = points @ axes.T, windows.spec.window_s
    chances = _chances(windows, bundle) if bundle else None
    doubt = np.ones(len(windows)) if chances is None else 1.05 - chances.max(axis=1)
    # A window in which the state changes has no one label.
    trends = points.reshape(len(windows), -1, len(STATISTICS))[:, :, STATISTICS.index("trend")]
    steady = 1 / (1 + np.square(trends).mean(axis=1)) ** 2
    free = np.ones(len(windows), bool)
    for number, timeline in enumerate(timelines):
        for row in (row for row in timeline.labels if row.label):
            free &= ~_touching(windows, number, row.start_s, row.end_s)
    sample = np.unique(np.linspace(0, len(windows) - 1, _MOST_REFERENCES).astype(int))
    norms = np.square(places).sum(axis=1)
    apart = (norms[:, None] + norms[sample] - 2 * places @ places[sample].T).astype(np.float32)
    nearest = apart[~free].min(axis=0, initial=4 * norms.max())
    for _ in range(count):
        if not free.any():
            return
        gain = np.maximum(nearest - apart, 0) @ doubt[sample].astype(np.float32)
        best = int(np.where(free, gain * doubt * steady, -1).argmax())
        nearest = np.minimum(nearest, apart[best])
        number, end_s = int(windows.timeline[best]), float(windows.end_s[best])
        free &= ~_touching(windows, number, end_s - length_s, end_s)
        why = _what_stands_out(windows, points[best])
        if bundle and chances is not None:
            likeliest = bundle.card.classes[chances[best].argmax()]
            why += f"; the model leans to {likeliest} ({chances[best].max():.0%})"
        yield Proposal(number, end_s - length_s, end_s, why)


def _touching(windows: Windows, timeline: int, start_s: float, end_s: float) -> Array:
    within: Array = (windows.end_s > start_s) & (windows.end_s - windows.spec.window_s < end_s)
    return within & np.equal(windows.timeline, timeline)


def _chances(windows: Windows, bundle: Bundle) -> Array:
    present = windows.present.astype(np.float32)
    feed = {"features": windows.values, "present": present}
    embeddings, _ = open_model(bundle.read(RECONSTRUCTION)).run(None, feed)
    feed = {"embeddings": embeddings, "present": present}
    return softmax(open_model(bundle.read(CLASSIFIER)).run(None, feed)[0])


def _what_stands_out(windows: Windows, point: Array) -> str:
    by_statistic = point.reshape(len(windows.spec.names), -1, len(STATISTICS)).mean(axis=1)[:, :3]
    channel, statistic = np.unravel_index(np.abs(by_statistic).argmax(), by_statistic.shape)
    value = by_statistic[channel, statistic]
    if abs(value) < _STANDS_OUT:
        return "typical of many unlabelled windows"
    return (
        f"{'high' if value > 0 else 'low'} {STATISTICS[statistic]} of {windows.spec.names[channel]}"
    )
