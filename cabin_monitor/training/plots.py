"""The picture in a bundle: how the model did on people it had not seen."""

from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from cabin_monitor.core.pixels import Array
from cabin_monitor.estimators.bundle import Card
from cabin_monitor.estimators.verdicts import softmax
from cabin_monitor.training import scoring
from cabin_monitor.training.windows import Windows

BLUE, GREY = "#2563a8", "#aab2be"
_MOST_ROWS = 31
matplotlib.rcParams["text.parse_math"] = False  # A label with dollar signs stays text.


def plot_scores(card: Card, windows: Windows, logits: Array, choices: Array, path: Path) -> None:
    figure = Figure((12, 8), layout="constrained")
    axes = figure.subplot_mosaic(
        [["confusion", "reliability", "sets"], ["persons", "persons", "sets"]]
    )
    score = card.scores["held_out"]["balanced_accuracy"]
    figure.suptitle(f"{card.kind}: held-out balanced accuracy {score:.2f}")
    _confusion(axes["confusion"], windows, logits[0])
    _reliability(axes["reliability"], card, windows, logits, choices)
    _persons(axes["persons"], windows, logits[0])
    _combinations(axes["sets"], card)
    figure.savefig(path, dpi=80)


def _confusion(axis: Any, windows: Windows, logits: Array) -> None:
    size = len(windows.classes)
    counts = np.bincount(size * windows.label + logits.argmax(1), minlength=size**2).reshape(
        size, -1
    )
    shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
    axis.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), count in np.ndenumerate(counts):
        colour = "white" if shares[row, column] > 0.6 else "black"
        axis.text(column, row, count, ha="center", va="center", color=colour)
    axis.set_xticks(range(size), windows.classes, rotation=30, ha="right")
    axis.set_yticks(range(size), windows.classes)
    axis.set(title="Windows", xlabel="estimated", ylabel="labelled")


def _reliability(axis: Any, card: Card, windows: Windows, logits: Array, choices: Array) -> None:
    axis.plot([0, 1], [0, 1], color=GREY)
    axis.set(title="Calibration", xlabel="estimated concern", ylabel="share that called for it")
    if not card.combinations:
        return
    fullest, alerting = card.combinations[0], np.isin(card.classes, card.alerting)
    kept = np.isin(card.inputs.modalities, fullest.modalities)
    rows = windows.present[:, kept].all(axis=1)
    own = logits[(choices == kept).all(axis=1)][0, rows]
    concern, troubled = (
        softmax(fullest.scale * own + fullest.bias) @ alerting,
        alerting[windows.label[rows]],
    )
    bins = np.array_split(np.argsort(concern), min(10, len(concern)))
    axis.plot(
        [concern[b].mean() for b in bins], [troubled[b].mean() for b in bins], "o-", color=BLUE
    )


def _persons(axis: Any, windows: Windows, logits: Array) -> None:
    scores = {
        person: scoring.balanced_accuracy(windows.label[rows], logits[rows])
        for person in np.unique(windows.person)
        for rows in [windows.person == person]
    }
    # Numbered, not named: a bundle gets passed on, and its picture with it.
    axis.bar(range(1, len(scores) + 1), sorted(scores.values()), color=BLUE)
    axis.axhline(1 / len(windows.classes), color=GREY)
    axis.xaxis.get_major_locator().set_params(integer=True)
    axis.set(title="Each person, worst first", ylabel="balanced accuracy", ylim=(0, 1))


def _combinations(axis: Any, card: Card) -> None:
    shown = sorted(card.combinations, key=lambda one: one.auc)[-_MOST_ROWS:]
    colours = [BLUE if one.auc >= card.least_auc else GREY for one in shown]
    axis.barh(
        [" + ".join(one.modalities) for one in shown], [one.auc for one in shown], color=colours
    )
    axis.tick_params(axis="y", labelsize=8)
    axis.set(title="By modalities; grey is unknown", xlabel="AUC", xlim=(0.5, 1))
