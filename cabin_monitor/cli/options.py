"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Drives = Annotated[
    list[Path], Argument(metavar="DRIVES...", help="Bags, recordings, videos or a driver's vitals.")
]
RigName = Annotated[str | None, Option(help="Rig file, for drives that are not our recordings.")]
LabelsFile = Annotated[Path, Option(help="CSV of drive, seat, start_s, end_s, label, person.")]
Workers = Annotated[int | None, Option(min=1, help="Processes; one per core by default.")]
Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler to work on.")]
