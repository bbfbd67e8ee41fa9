"""The labels file: which seat was in which state, when, and who sat there."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.stamps import seconds
from cabin_monitor.sensors.table import Column, column_key, number, read_columns
from cabin_monitor.sensors.time_column import clock_time

HEADER = ("drive", "seat", "start_s", "end_s", "label", "person")
_UNITS = ("s", "", "sec", "seconds", "time", "times")
_ROLES = (
    {f"{name}{unit}": "start" for unit in _UNITS for name in ("start", "begin", "from")}
    | {f"{name}{unit}": "end" for unit in _UNITS for name in ("end", "stop", "to")}
    | dict.fromkeys(("label", "class", "kind", "state"), "label")
    | dict.fromkeys(("person", "subject", "participant", "occupant"), "person")
    | dict.fromkeys(("drive", "bag", "file", "recording"), "drive")
    | {"seat": "seat"}
)
_NEEDS = "columns seat, start_s, end_s, label and person"
_EXCUSED_FORMULA = re.compile(r"^'(?=[=+\-@])")  # as our own CSV files write such a cell


class Label(NamedTuple):
    drive: str
    seat: str
    start_s: float
    end_s: float
    label: str  # Empty: the row only says who sat there.
    person: str
    line: int


class Labels:
    """Letter case and spacing do not tell two labels, persons, seats or drives apart."""

    def __init__(self, path: Path, drives: Sequence[Path]) -> None:
        self.path = path
        required = {"seat", "start", "end", "label"}
        columns = read_columns(path, _ROLES, [required], _NEEDS)
        lines = columns["seat"].lines
        if not lines:
            raise InputError(f"{path} has no rows under its header")
        if "drive" not in columns and len(drives) > 1:
            raise InputError(
                f"{path} needs a column 'drive' that names one of the {len(drives)} drives"
            )
        starts, ends = (_times(columns[role]) for role in ("start", "end"))
        text = {
            role: _spelled_alike(columns[role].cells) if role in columns else [""] * len(lines)
            for role in ("drive", "seat", "label", "person")
        }
        self.rows = []
        for row, line in enumerate(lines):
            start_s, end_s = starts[row], ends[row]
            if start_s is None or end_s is None or end_s <= start_s:
                raise self.error(line, "the interval needs a start, and an end that comes after it")
            drive = self._drive(text["drive"][row], drives, line)
            label = re.sub(r"[\s-]+", "_", text["label"][row].lower())
            person = text["person"][row]
            self.rows.append(Label(drive, text["seat"][row], start_s, end_s, label, person, line))

    def error(self, line: int, problem: str) -> InputError:
        return InputError(f"{self.path}, line {line}: {problem}")

    def of_drive(self, drive: Path, seats: Collection[str], duration_s: float) -> list[Label]:
        """With each seat spelled as the rig does."""
        spelling = {column_key(seat): seat for seat in seats}
        rows = []
        for row in (row for row in self.rows if row.drive == str(drive)):
            seat = row.seat if row.seat in seats else spelling.get(column_key(row.seat))
            if seat is None:
                known = ", ".join(seats)
                raise self.error(row.line, f"'{row.seat}' is none of the drive's seats ({known})")
            if row.start_s >= duration_s:
                problem = f"it starts at {row.start_s:g} s, and {drive} lasts {duration_s:.0f} s"
                raise self.error(row.line, f"{problem}; times are seconds from the drive's start")
            rows.append(row._replace(seat=seat))
        return rows

    def refuse_overlaps(
        self, rows: Iterable[Label], group: Callable[[Label], tuple[str, ...]]
    ) -> None:
        ordered = sorted(rows, key=lambda row: (group(row), row.start_s))
        for _, same in groupby(ordered, group):
            for earlier, later in pairwise(same):
                if later.start_s < earlier.end_s:
                    raise self.error(
                        later.line, f"it overlaps line {earlier.line} in seat {later.seat}"
                    )

    def _drive(self, name: str, drives: Sequence[Path], line: int) -> str:
        if not name and len(drives) == 1:
            return str(drives[0])
        for spellings in (lambda drive: {str(drive)}, _short_names):
            found = [d for d in drives if name.casefold() in map(str.casefold, spellings(d))]
            if len(found) == 1:
                return str(found[0])
        raise self.error(
            line, f"'{name}' names {'several' if found else 'none'} of the drives given"
        )


def drive_names(drives: Sequence[Path]) -> dict[Path, str]:
    """For each, the shortest name that no other one answers to."""
    owners: dict[str, int] = {}
    for name in (name.casefold() for drive in drives for name in _short_names(drive)):
        owners[name] = owners.get(name, 0) + 1
    return {
        drive: min(
            (
                name
                for name in sorted(_short_names(drive))
                if owners[name.casefold()] == 1 and name != "drive"
            ),
            key=len,
            default=str(drive),
        )
        for drive in drives
    }


def _short_names(drive: Path) -> set[str]:
    whole = drive.absolute()
    names = {whole.name, whole.name.partition(".")[0], whole.stem, str(whole), str(drive)}
    names.add(f"{whole.parent.name}/{whole.name}")
    return names | ({whole.parent.name} if whole.name == "drive.mcap" else set())


def _spelled_alike(cells: Sequence[str]) -> list[str]:
    first: dict[str, str] = {}
    plain = (" ".join(_EXCUSED_FORMULA.sub("", cell).split()) for cell in cells)
    return [first.setdefault(cell.casefold(), cell) for cell in plain]


def _times(column: Column) -> list[float | None]:
    values = column.parse(_time_s)
    marks = {mark for cell in column.cells for mark in ".," if mark in cell}
    for line, cell in zip(column.lines, column.cells, strict=True):
        grouped = re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", cell)
        if grouped and (len(marks) > 1 or any(one.isdigit() for one in column.cells)):
            raise InputError(
                f"{column.path}, line {line}: the mark in '{cell}' could be a decimal mark or "
                "group thousands; write every time without grouping, or with as many decimals"
            )
    return values


def _time_s(cell: str) -> float:
    time_s = seconds(clock_time(cell)) if ":" in cell else number(cell)
    if time_s < 0:
        raise ValueError("is before the start of the drive")
    return time_s
