"""What the trainer asks of any method."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from cabin_monitor.core.pixels import Array
from cabin_monitor.training.windows import Windows


@dataclass(frozen=True)
class Job:
    seed: int = 0
    checkpoint: Path | None = None  # Where a run that is killed picks up.
    progress: Callable[[float], None] = lambda _: None  # from 0 to 1


class Model(Protocol):
    def logits(self, windows: Windows) -> Array: ...


class Exportable(Model, Protocol):
    def export(self, folder: Path) -> None: ...


Learner = Callable[[Windows, Job], Exportable]
