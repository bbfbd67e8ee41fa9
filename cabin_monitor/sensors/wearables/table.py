"""Reads heart rates and RR intervals from a CSV file."""

import re
import statistics
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.samples import Contact, Vitals
from cabin_monitor.sensors.table import Column, column_key, number, read_columns
from cabin_monitor.sensors.time_column import TIME_KEYS, read_times
from cabin_monitor.sensors.wearables.export import Export

_RATE_KEYS = [name + unit for unit in ("bpm", "") for name in ("heartrate", "hr", "pulse")]
_RR_NAMES = ("rr", "rrinterval", "rrintervals", "rri", "ibi", "ppi", "ppinterval")
_MS_PER_UNIT = {
    name + unit: scale for unit, scale in (("ms", 1), ("s", 1000), ("", None)) for name in _RR_NAMES
}
_OTHER_SIGNALS = ("breaths_per_minute", "skin_conductance_us", "skin_temperature_c", "motion_mps2")
_ROLES = (
    dict.fromkeys(TIME_KEYS, "time")
    | dict.fromkeys([*_RATE_KEYS, "bpm"], "rate")
    | dict.fromkeys(_MS_PER_UNIT, "rr")
    | dict.fromkeys(("contact", "sensorcontact"), "contact")
    | {"seat": "seat", "blocker": "blocker"}  # Polar marks an unreliable interval as blocked.
    | {column_key(field): field for field in _OTHER_SIGNALS}
)
_NEEDS = "a column rr_ms, or columns time_s and heart_rate_bpm"
_USUAL_RR_MS = (150, 4000)


def read_table(path: Path, seat: str | None) -> Export:
    """One packet per row. Without times, the first interval starts at zero.

    Where the file has a seat column, `seat` chooses the rows; None takes them all.
    """
    columns = read_columns(
        path, _ROLES, [{"rr"}, *({"time", one} for one in ("rate", *_OTHER_SIGNALS))], _NEEDS
    )
    empty = [None] * len(next(iter(columns.values())).cells)
    rates = columns["rate"].parse(number) if "rate" in columns else empty
    intervals = _intervals_ms(columns["rr"]) if "rr" in columns else empty
    contacts = columns["contact"].parse(_contact) if "contact" in columns else empty
    blocked = columns["blocker"].parse(number) if "blocker" in columns else empty
    stamps: Sequence[int | None]
    if "time" in columns:
        stamps = read_times(columns["time"])
    else:
        stamps = list(accumulate(round((interval or 0) * 1e6) for interval in intervals))
    seats = columns["seat"].cells if "seat" in columns else [seat or ""] * len(empty)

    others = {name: columns[name].parse(number) for name in _OTHER_SIGNALS if name in columns}

    packets = []
    for row, (stamp, rate, rr) in enumerate(zip(stamps, rates, intervals, strict=True)):
        given: dict[str, Any] = {
            n: cells[row] for n, cells in others.items() if cells[row] is not None
        }
        elsewhere = seat and column_key(seats[row]) != column_key(seat)
        if elsewhere or (rate is None and rr is None and not given):
            continue
        if stamp is None:
            raise InputError(f"{path}, line {columns['time'].lines[row]}: a reading with no time")
        contact = Contact.NO if blocked[row] else contacts[row] or Contact.UNKNOWN
        packets.append(
            Vitals(stamp, seat or seats[row], rate, () if rr is None else (rr,), contact, **given)
        )
    fields = ("heart_rate_bpm", "rr_ms", *others)
    signals = {
        name: sum(getattr(one, name) not in (None, ()) for one in packets) for name in fields
    }
    return Export(packets, len(packets), +Counter(signals))


def _intervals_ms(column: Column) -> list[float | None]:
    named_scale = _MS_PER_UNIT[column_key(column.title)]
    values = column.parse(_milliseconds if named_scale == 1 else _interval)
    usual = statistics.median([value for value in values if value] or [0])
    for scale in (named_scale,) if named_scale else (1, 1000):
        if not usual or _USUAL_RR_MS[0] <= usual * scale <= _USUAL_RR_MS[1]:
            return [None if value is None else round(value * scale, 3) for value in values]
    raise InputError(
        f"{column.path}: column '{column.title}' is usually {usual:g}, which is no heartbeat; "
        "name it rr_ms for milliseconds or rr_s for seconds"
    )


def _interval(cell: str) -> float:
    if (value := number(cell)) < 0:
        raise ValueError("is negative")
    return value


def _milliseconds(cell: str) -> float:
    # No heartbeat takes 1.012 ms, so here the mark groups thousands.
    grouped = re.fullmatch(r"([1-9])[.,' \u00a0\u202f](\d{3}(?:[.,]\d+)?)", cell)
    return _interval(grouped[1] + grouped[2] if grouped else cell)


def _contact(cell: str) -> Contact:
    word = re.sub(r"[.,]0+$", "", cell.lower())
    if word in {"1", "true", "yes", "y"}:
        return Contact.YES
    if word in {"0", "false", "no", "n"}:
        return Contact.NO
    if word == Contact.UNKNOWN:
        return Contact.UNKNOWN
    raise ValueError("is neither yes nor no")
