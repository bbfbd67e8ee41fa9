"""cabin-monitor inspect"""

import json
from pathlib import Path
from typing import Annotated

from rich.table import Table
from rich.text import Text
from typer import Argument, Option

from cabin_monitor.cli.display import console, progress_bar


def inspect(
    path: Annotated[Path, Argument(help="A bag, CAN log, heart-rate or RR CSV, or video.")],
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
) -> None:
    """Say what a file holds."""
    from cabin_monitor.replay.contents import describe

    with progress_bar() as bar:
        bar.add_task("Reading", total=None)
        contents = describe(path)
    if as_json:
        print(json.dumps(contents, indent=2))
        return
    for key, value in contents.items():
        if not isinstance(value, dict):
            console.print(f"{key}: {value}")
        elif value:
            columns = [
                name for name in next(iter(value.values())) if name not in {"start_s", "duration_s"}
            ]
            table = Table(key, *columns, box=None, pad_edge=False)
            for column in table.columns:
                column.overflow = "fold"
            for name, row in value.items():
                table.add_row(Text(name), *(Text(str(row[column])) for column in columns))
            console.print(table)
