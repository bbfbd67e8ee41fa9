"""Polar's HRM files, and those of Polar Sensor Logger that are no plain table of readings."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.pixels import Array
from cabin_monitor.core.samples import Vitals
from cabin_monitor.core.stamps import SECOND, nanoseconds
from cabin_monitor.sensors.table import column_key, number, read_columns
from cabin_monitor.sensors.time_column import read_times
from cabin_monitor.sensors.wearables.export import Export, beats_from

_RR_INTERVALS = 238  # HRM's "Interval" for a file of beats; any other is seconds between rates
_WAVE_HZ, _WAVE_WINDOW_S, _PULSE_HZ = 25, 10, (0.7, 3.5)
_PEAK_WIDTH_HZ, _PEAK_SHARE = 0.15, 0.4


def logs_in(folder: Path) -> list[Path]:
    return sorted(p for p in folder.glob("*.txt") if re.search(r"_(HR|RR|PPI)$", p.stem))


def read_hrm(path: Path, seat: str) -> Export:
    text = path.read_text("latin-1")
    settings = dict(re.findall(r"^(\w+)=(\S*)", text, re.MULTILINE))
    try:
        rows = [row.split() for row in text.split("[HRData]")[1].split("[")[0].splitlines()]
        values, step_s = [number(row[0]) for row in rows if row], int(settings["Interval"])
        begun = datetime.strptime(settings["Date"] + settings["StartTime"], "%Y%m%d%H:%M:%S.%f")
    except (IndexError, KeyError, ValueError) as error:
        raise InputError(f"{path} is not a Polar HRM file: {error!r}") from error
    start = nanoseconds(begun.replace(tzinfo=UTC).timestamp())
    if step_s == _RR_INTERVALS:
        return Export(
            list(beats_from(start, values, seat)), len(values), Counter(rr_ms=len(values))
        )
    packets = [Vitals(start + n * step_s * SECOND, seat, rate) for n, rate in enumerate(values)]
    return Export(packets, len(values), Counter(heart_rate_bpm=len(values)))


def read_other_log(path: Path, seat: str) -> Export | None:
    """A pulse wave or markers; None for any other table."""
    with path.open("rb") as file:
        titles = column_key(file.readline(500).decode(errors="replace"))
    role = next((key for key in ("channel0", "markerstartstop") if key in titles), None)
    if not (role and titles.startswith("phonetimestamp")):
        return None
    columns = read_columns(
        path, {"phonetimestamp": "time", role: "value"}, [{"time", "value"}], role
    )
    count = len(columns["time"].cells)
    if role != "channel0":
        return Export([], count, Counter(markers=count))
    rows = zip(read_times(columns["time"]), columns["value"].parse(number), strict=True)
    wave = np.array(sorted(row for row in rows if None not in row), float).reshape(-1, 2)
    return Export(list(_rates_in(wave, seat)), count, Counter(pulse_wave=count))


def _rates_in(wave: Array, seat: str) -> Iterator[Vitals]:
    """A rate each second, where one rhythm stands out of the last ten; else no reading."""
    stamps, levels = wave.T
    offsets = np.arange(-_WAVE_WINDOW_S * _WAVE_HZ, 1) * (SECOND / _WAVE_HZ)
    hertz = np.fft.rfftfreq(2048, 1 / _WAVE_HZ)
    for second in np.unique(stamps // SECOND)[_WAVE_WINDOW_S + 1 :].astype(int).tolist():
        window = slice(*np.searchsorted(stamps, second * SECOND + offsets[[0, -1]]))
        if window.stop - window.start < len(offsets) / 2:
            continue
        changes = np.diff(np.interp(second * SECOND + offsets, stamps[window], levels[window]))
        power = np.abs(np.fft.rfft(changes * np.hanning(len(changes)), 2048)) ** 2
        power *= (hertz >= _PULSE_HZ[0]) & (hertz <= _PULSE_HZ[1])
        power /= hertz.clip(0.1)  # Differences favour the harmonics.
        peak = hertz[power.argmax()]
        clear = power[np.abs(hertz - peak) <= _PEAK_WIDTH_HZ].sum() > _PEAK_SHARE * power.sum()
        yield Vitals(second * SECOND, seat, round(60 * float(peak), 1) if clear else 0)
