"""Reads a CSV file as people save it: any common separator, title lines, empty rows."""

import csv
import gzip
import itertools
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from cabin_monitor.core.errors import InputError

_SEPARATORS = ";\t|,"
_HEADER_WITHIN_LINES = 30
_COMMENT = re.compile(r"#(?![A-Z/0]+[!?]?$)")  # but not a spreadsheet's #DIV/0!
_MISSING = {"", "-", "--", "na", "n/a", "#n/a", "nan", "null", "none"}

T = TypeVar("T")


def is_table(path: Path) -> bool:
    return Path(path.name.lower().removesuffix(".gz")).suffix in {".csv", ".tsv", ".txt"}


def column_key(title: str) -> str:
    """'Heart Rate [BPM]' and 'heartRate_bpm' both give 'heartratebpm'."""
    return re.sub(r"[\W_]+", "", title.lower())


@dataclass(frozen=True)
class Column:
    path: Path
    title: str
    lines: list[int]
    cells: list[str]

    def parse(self, convert: Callable[[str], T]) -> list[T | None]:
        """None for an empty cell. A ValueError's text is shown after the cell."""
        values: list[T | None] = []
        for line, cell in zip(self.lines, self.cells, strict=True):
            try:
                values.append(None if cell.lower() in _MISSING else convert(cell))
            except ValueError as error:
                raise InputError(
                    f"{self.path}, line {line}: '{cell[:40]}' in column '{self.title}' {error}"
                ) from None
        return values


def number(cell: str) -> float:
    """Takes a decimal point or a decimal comma."""
    try:
        value = float(cell.replace(",", "."))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ValueError("is not a number")
    return value


def read_columns(
    path: Path, roles: Mapping[str, str], required: Sequence[set[str]], needs: str
) -> dict[str, Column]:
    """The columns by role. The header is the first line with one set of `required` roles.

    `roles` maps column keys to roles; of two columns for one role, the earlier key wins.
    """
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    with opener(path, "rt", encoding="utf-8-sig", errors="replace", newline="") as file:
        try:
            skipped, separator, titles = _find_header(file, roles, required)
            if not titles:
                raise InputError(f"{path}: no header line with {needs} (is it UTF-8 text?)")
            keys = [column_key(title) for title in titles]
            places = {role: keys.index(key) for key, role in [*roles.items()][::-1] if key in keys}
            lines: list[int] = []
            columns = {role: Column(path, titles[n], lines, []) for role, n in places.items()}
            # In a single column, a comma can only be a decimal comma.
            rows = csv.reader(file, delimiter=separator if len(titles) > 1 else ";")
            for row in rows:
                cells = [cell.strip() for cell in row]
                if not any(cells) or cells == titles or _COMMENT.match(cells[0]):
                    continue
                lines.append(skipped + rows.line_num)
                if any(cells[len(titles) :]):
                    raise InputError(f"{path}, line {lines[-1]}: more cells than the header has")
                for role, place in places.items():
                    columns[role].cells.append(cells[place] if place < len(cells) else "")
        except (csv.Error, gzip.BadGzipFile, EOFError) as error:
            raise InputError(f"{path} is not a CSV file: {error}") from error
    return columns


def _find_header(
    lines: Iterator[str], roles: Mapping[str, str], required: Sequence[set[str]]
) -> tuple[int, str, list[str]]:
    """Its line number, separator and titles."""
    for count, line in enumerate(itertools.islice(lines, _HEADER_WITHIN_LINES), start=1):
        separator = next((mark for mark in _SEPARATORS if mark in line), ",")
        row = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
        titles = [title.strip() for title in row]
        found = {roles.get(column_key(title)) for title in titles}
        if any(wanted <= found for wanted in required):
            return count, separator, titles
    return 0, "", []
