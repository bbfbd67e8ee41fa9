"""Reads a column of times, and refuses to guess where two readings are possible."""

import re
import statistics
from datetime import UTC, datetime, timedelta
from itertools import pairwise

from dateutil import parser

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.stamps import SECOND
from cabin_monitor.sensors.table import Column, column_key, number

_UNITS = {"ms": SECOND // 1000, "us": 1000, "ns": 1, "s": SECOND, "sec": SECOND, "": None}
_UNIT_OF = {
    name + suffix: unit
    for name in ("time", "timestamp", "t", "stamp", "elapsed", "elapsedtime", "unixtime")
    for suffix, unit in _UNITS.items()
} | {"seconds": SECOND, "timeseconds": SECOND, "sec": SECOND, "secs": SECOND}
_UNIT_OF["ts"] = None  # "t_s" or "timestamp": the values tell.
TIME_KEYS = (*_UNIT_OF, "datetime", "phonetimestamp", "date")

_DAY = 86_400 * SECOND
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_CLOCK = re.compile(r"(?:(\d+):)?(\d\d?):(\d\d(?:[.,]\d+)?)\s*(?:([ap])m)?", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?[\d.,]+(?:e[-+]?\d+)?", re.IGNORECASE)


def read_times(column: Column) -> list[int | None]:
    """Stamps from numbers, clock times or dates. A date with no zone is taken as UTC."""
    example = next((cell for cell in column.cells if re.search(r"\d", cell)), "0")
    if _NUMBER.fullmatch(example):
        return _from_numbers(column)
    if _CLOCK.fullmatch(example):
        return _across_midnight(column.parse(clock_time))
    return column.parse(date_and_time)


def _from_numbers(column: Column) -> list[int | None]:
    values = column.parse(number)
    known = sorted({value for value in values if value is not None}) or [0.0]
    unit = _UNIT_OF.get(column_key(column.title)) or _unix_unit(known[0])
    if unit is None:
        step = statistics.median([b - a for a, b in pairwise(known)] or [1])
        if not 0.02 <= step <= 60:
            raise InputError(
                f"{column.path}: column '{column.title}' steps by {step:g}, so its unit is "
                "unclear; name it time_s or time_ms, or write dates as YYYY-MM-DD HH:MM:SS"
            )
        unit = SECOND
    return [None if value is None else round(value * unit / 1000) * 1000 for value in values]


def _unix_unit(value: float) -> int | None:
    """The unit in which the value is a Unix time of 2001 to 2096."""
    units = (SECOND, SECOND // 1000, 1000, 1)
    return next((unit for unit in units if 1e9 <= value * unit / SECOND < 4e9), None)


def clock_time(cell: str) -> int:
    if not (match := _CLOCK.fullmatch(cell)):
        raise ValueError("is not a time such as 01:23:45")
    if match[1] is None and (match[4] or not re.search("[.,]", match[3])):
        raise ValueError("could be minutes and seconds or hours and minutes; write HH:MM:SS")
    hours = int(match[1] or 0)
    if match[4]:
        hours = hours % 12 + (12 if match[4].lower() == "p" else 0)
    return round((hours * 3600 + int(match[2]) * 60 + number(match[3])) * SECOND)


def _across_midnight(stamps: list[int | None]) -> list[int | None]:
    previous = None
    for row, stamp in enumerate(stamps):
        if stamp is not None:
            days = 0 if previous is None else round((previous - stamp) / _DAY)
            previous = stamps[row] = stamp + days * _DAY
    return stamps


def date_and_time(cell: str) -> int:
    if ":" not in cell and "T" not in cell:
        raise ValueError("is not a date with a time of day")
    try:
        moment = datetime.fromisoformat(cell)
    except ValueError:
        moment = _spelled_date(cell)
    aware = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return (aware - _EPOCH) // timedelta(microseconds=1) * 1000


def _spelled_date(cell: str) -> datetime:
    orders = (False,) if re.match(r"\d{4}", cell) else (False, True)
    try:
        readings = {parser.parse(cell, default=datetime.min, dayfirst=order) for order in orders}
    except (ValueError, OverflowError):
        raise ValueError("is not a date and time") from None
    if len(readings) > 1:
        raise ValueError("could be day first or month first; write YYYY-MM-DD HH:MM:SS")
    if (moment := readings.pop()).year < _EPOCH.year:
        raise ValueError("has no usable year")
    return moment
