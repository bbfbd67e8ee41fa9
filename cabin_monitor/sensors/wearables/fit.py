"""Garmin's FIT files: rates from `record`, and beats from `hrv` or `hr` messages."""

from collections import Counter
from itertools import pairwise
from pathlib import Path
from typing import Any

import fitdecode

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.samples import Vitals
from cabin_monitor.core.stamps import nanoseconds
from cabin_monitor.sensors.wearables.export import Export, beats_from


def read_fit(path: Path, seat: str) -> Export:
    try:
        with fitdecode.FitReader(
            path, check_crc=fitdecode.CrcCheck.RAISE, error_handling=fitdecode.ErrorHandling.IGNORE
        ) as reader:
            wanted = {"record", "hrv", "hr", "event"}
            messages = [
                one
                for one in reader
                if getattr(one, "name", "") in wanted and hasattr(one, "fields")
            ]
    except Exception as error:  # Damage surfaces as errors of fitdecode, struct and more.
        raise InputError(f"{path} is not a readable FIT file: {error}") from error
    rates: list[Vitals] = []
    beats: list[Vitals] = []
    clock = None  # Where the beats of `hrv` have got to.
    events: list[int] = []
    for message in messages:
        stamp = max(_stamps(message, "timestamp"), default=None)
        if message.name == "hrv":
            intervals = [round(1000 * one, 3) for one in _values(message, "time")]
            beats += beats_from(clock or 0, intervals, seat)
            clock = beats[-1].stamp if beats else clock
        elif message.name == "hr":
            events += _stamps(message, "event_timestamp")
        elif stamp:
            # Beats have no times of their own, so after a pause they are moved up to the records.
            clock = stamp if clock is None or stamp - clock > nanoseconds(10) else clock
            rates += [Vitals(stamp, seat, float(rate)) for rate in _values(message, "heart_rate")]
    for earlier, later in pairwise(events):
        if later > earlier:
            beats.append(Vitals(later, seat, rr_ms=(round((later - earlier) / 1e6, 2),)))
    signals = +Counter(heart_rate_bpm=len(rates), rr_ms=len(beats))
    return Export([*rates, *beats], signals.total(), signals)


def _values(message: Any, name: str) -> list[Any]:
    found = (field.value for field in message.fields if field.name == name)
    flat = (one for value in found for one in (value if isinstance(value, tuple) else (value,)))
    return [one for one in flat if one is not None]


def _stamps(message: Any, name: str) -> list[int]:
    """The library gives a date where it can place a time, and otherwise a number."""
    return [
        nanoseconds(one.timestamp()) for one in _values(message, name) if hasattr(one, "timestamp")
    ]
