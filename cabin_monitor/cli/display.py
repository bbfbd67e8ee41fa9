"""What the commands print. Markup is off, so users' text stays text."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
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


@contextmanager
def stepwise_progress() -> Iterator[Callable[[str, float], None]]:
    """Takes a step's title and how far it is, from 0 to 1. A log gets a line per step."""
    with progress_bar() as bar:
        task, current = bar.add_task("Starting", total=1), ""

        def show(title: str, done: float) -> None:
            nonlocal current
            if bar.disable and title != current:
                bar.console.print(title, markup=False, highlight=False)
            current = title
            bar.update(task, description=title, completed=done)

        yield show


def show_results(summary: Mapping[str, Any], out: Path) -> None:
    for note in summary["notes"]:
        console.print(note, style="dim", soft_wrap=True)
    for name, seat in summary["seats"].items():
        if seat["alerts"] or any(seat["coverage"].values()):
            counts = ", ".join(f"{count} {kind}" for kind, count in seat["alerts"].items())
            console.print(f"{name}: {counts or 'no alerts'}", soft_wrap=True)
    console.print(f"Report: {out / 'report.html'}", soft_wrap=True)
