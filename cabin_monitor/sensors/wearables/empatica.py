"""An Empatica E4 session: the zip that its software exports, or that zip unpacked."""

import gzip
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.pixels import Array
from cabin_monitor.core.samples import Vitals
from cabin_monitor.core.stamps import SECOND, nanoseconds
from cabin_monitor.sensors.wearables.export import Export

MAX_FILE_BYTES = 500 << 20
_FIELDS = {
    "HR": "heart_rate_bpm",
    "EDA": "skin_conductance_us",
    "TEMP": "skin_temperature_c",
    "ACC": "motion_mps2",
}
_MPS2_PER_COUNT = 9.80665 / 64


def is_session(folder: Path) -> bool:
    return any(folder.glob("EDA.csv*")) or any(folder.glob("IBI.csv*"))


def read_session(path: Path, seat: str) -> Export:
    """A packet per second, and one per beat. The raw pulse wave and the tags are only counted."""
    seconds: dict[int, dict[str, Any]] = defaultdict(dict)
    packets, signals = [], Counter[str]()
    try:
        for name, lines in _files(path):
            if name == "IBI" and len(lines) > 1:
                start = nanoseconds(float(lines[0].split(",")[0]))
                for after_s, interval_s in np.loadtxt(lines[1:], delimiter=",", ndmin=2).tolist():
                    packets.append(
                        Vitals(start + nanoseconds(after_s), seat, rr_ms=(1000 * interval_s,))
                    )
                signals["rr_ms"] = len(packets)
            elif name in _FIELDS and len(lines) > 2:
                table = np.loadtxt(lines, delimiter=",", ndmin=2)
                signals[_FIELDS[name]] = len(table) - 2
                for second, value in enumerate(
                    _by_second(name, table).tolist(), int(table[0, 0]) + 1
                ):
                    seconds[second][_FIELDS[name]] = value
            elif name in {"BVP", "TAGS"}:
                signals["pulse_wave" if name == "BVP" else "markers"] = len(lines) - 2 * (
                    name == "BVP"
                )
    except (zipfile.BadZipFile, gzip.BadGzipFile, EOFError, ValueError, OverflowError) as error:
        raise InputError(f"{path} is not a readable Empatica E4 export: {error}") from error
    packets += [Vitals(second * SECOND, seat, **fields) for second, fields in seconds.items()]
    return Export(packets, signals.total(), signals)


def _by_second(name: str, table: Array) -> Array:
    """Its first row is the start, and its second the rate."""
    rate, values = int(table[1, 0]), table[2:]
    if not 1 <= rate <= 1000:
        raise ValueError(f"{name}.csv gives a rate of {table[1, 0]:g} Hz")
    whole = values[: len(values) // rate * rate].reshape(-1, rate, values.shape[1])
    if name == "ACC":  # Gravity is what stays the same over the second.
        whole = np.linalg.norm(whole - whole.mean(axis=1, keepdims=True), axis=2, keepdims=True)
        whole = (whole * _MPS2_PER_COUNT).clip(1e-3)  # 0 would mean no reading.
    means: Array = whole.mean(axis=1)[:, 0]
    return means


def _files(path: Path) -> Iterator[tuple[str, list[str]]]:
    folder: Any = path if path.is_dir() else zipfile.Path(path)
    entries = list(folder.iterdir())
    for entry in (*entries, *(inner for one in entries if one.is_dir() for inner in one.iterdir())):
        if entry.is_file() and ".csv" in entry.name and not entry.name.startswith("."):
            with entry.open("rb") as stored:
                file = gzip.GzipFile(fileobj=stored) if entry.name.endswith(".gz") else stored
                if len(content := file.read(MAX_FILE_BYTES + 1)) > MAX_FILE_BYTES:
                    raise ValueError(f"{entry.name} holds over {MAX_FILE_BYTES >> 20} MiB")
            lines = [line for line in content.decode("utf-8-sig").splitlines() if line.strip()]
            yield entry.name.replace("_", ".").partition(".")[0].upper(), lines
