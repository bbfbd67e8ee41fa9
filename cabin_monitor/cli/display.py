"""What the commands print. Markup is off, so users' text stays text."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

console = Console(markup=False, highlight=False, emoji=False)


def progress_bar() -> Progress:
    columns = (
        TextColumn("{task.description}"),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
    )
    errors = Console(stderr=True)
    return Progress(*columns, console=errors, transient=True, disable=not errors.is_terminal)


def show_results(summary: Mapping[str, Any], out: Path) -> None:
    for note in summary["notes"]:
        console.print(note, style="dim", soft_wrap=True)
    for name, seat in summary["seats"].items():
        if seat["alerts"] or any(seat["coverage"].values()):
            counts = ", ".join(f"{count} {kind}" for kind, count in seat["alerts"].items())
            console.print(f"{name}: {counts or 'no alerts'}", soft_wrap=True)
    console.print(f"Report: {out / 'report.html'}", soft_wrap=True)
