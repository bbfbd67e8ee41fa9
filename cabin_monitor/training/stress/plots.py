"""The picture of a stress bundle's embeddings."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from cabin_monitor.core.pixels import Array
from cabin_monitor.training.stress.reductions import embed
from cabin_monitor.training.windows import Windows


def plot_embeddings(
    embeddings: Mapping[str, Array], windows: Windows, reduction: str, path: Path
) -> None:
    figure = Figure((4.5 * len(embeddings), 4.5), layout="constrained")
    figure.suptitle(f"The training windows' two widest directions; reduction: {reduction}", size=9)
    axes = figure.subplots(1, len(embeddings), squeeze=False)[0]
    for axis, (group, places) in zip(axes, embeddings.items(), strict=True):
        flat = embed(np.pad(places, ((0, 0), (0, 1))), "pca", 2, 0)
        for number, name in enumerate(windows.classes):
            axis.scatter(*flat[windows.label == number].T, s=6, alpha=0.5, label=name, linewidths=0)
        axis.set(title=group, xticks=[], yticks=[])
    axes[0].legend(markerscale=3)
    figure.savefig(path, dpi=80)
