"""The live table of seats, with a line for each alert as it is raised."""

import time
from typing import Self

from rich.console import Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from cabin_monitor.cli.display import console
from cabin_monitor.core.samples import Alert, CabinState, Sample
from cabin_monitor.core.stamps import seconds

_STYLES = {
    "unknown": "dim",
    "empty": "dim",
    "normal": "green",
    "notice": "yellow",
    "warning": "dark_orange",
    "critical": "bold red",
}
_SILENT_AFTER_S = 3


class SeatView:
    def __init__(self, start: int, length: int | None) -> None:
        self._start, self._length = start, length
        self._state: CabinState | None = None
        self._heard = 0.0
        self._live = Live(console=console, get_renderable=self._render, transient=True)

    def __enter__(self) -> Self:
        self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def show(self, sample: Sample) -> None:
        if isinstance(sample, CabinState):
            self._state, self._heard = sample, time.monotonic()
        elif isinstance(sample, Alert) and sample.active and sample.stamp == sample.start:
            time_s = seconds(sample.start - self._start)
            line = f"{time_s:7.1f} s  {sample.seat}: {sample.kind}, {sample.cause}"
            console.print(line, style=_STYLES[sample.level.name.lower()], soft_wrap=True)

    def _render(self) -> RenderableType:
        if (state := self._state) is None:
            return Text("Waiting for the nodes to start")
        table = Table("seat", "status", "cause", expand=True)
        table.columns[1].min_width, table.columns[2].ratio = 8, 1
        silent = time.monotonic() - self._heard > _SILENT_AFTER_S
        for seat in state.seats:
            status, cause = (
                ("unknown", "the alert node is silent") if silent else (seat.status, seat.cause)
            )
            table.add_row(Text(seat.seat), Text(status, _STYLES[status]), Text(cause))
        if self._length is None:
            return table
        return Group(table, ProgressBar(self._length, state.stamp - self._start))
