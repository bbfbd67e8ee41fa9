"""`alerts.csv` and `summary.json`."""

import csv
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from cabin_monitor import __version__
from cabin_monitor.core.samples import Alert
from cabin_monitor.core.stamps import seconds
from cabin_monitor.replay.history import History

SUMMARY_VERSION = 1
_STARTS_A_FORMULA = ("=", "+", "-", "@", "\t", "\r")


class AlertRow(NamedTuple):
    seat: str
    kind: str
    level: str
    start_s: float
    end_s: float
    cause: str


def alert_row(alert: Alert, start: int, end: int) -> AlertRow:
    start_s, end_s = round(seconds(start), 3), round(seconds(end), 3)
    return AlertRow(
        alert.seat, alert.kind.value, alert.level.name.lower(), start_s, end_s, alert.cause
    )


def alert_rows(history: History) -> list[AlertRow]:
    return [
        alert_row(episode.alert, *history.times(episode))._replace(cause=episode.cause)
        for episode in history.episodes
    ]


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header)
        writer.writerows(map(_cell, row) for row in rows)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    return f"'{value}" if str(value).startswith(_STARTS_A_FORMULA) else str(value)


def summarize(history: History, notes: Sequence[str]) -> dict[str, Any]:
    rows = alert_rows(history)
    duration = max(history.duration, 1)
    return {
        "version": SUMMARY_VERSION,
        "software_version": __version__,
        "start_ns": history.start,
        "duration_s": round(seconds(history.duration), 3),
        "notes": list(notes),
        "alerts": len(rows),
        "cameras": {
            camera: {"frames": counts.total(), **counts}
            for camera, counts in history.frames.items()
        },
        "seats": {
            name: {
                "alerts": Counter(row.kind for row in rows if row.seat == name),
                "coverage": {
                    kind: round(spans.total / duration, 3) for kind, spans in seat.coverage.items()
                },
                "longest_s": {kind: round(length, 2) for kind, length in seat.longest_s.items()},
                "blinks": seat.blinks,
            }
            for name, seat in history.seats.items()
        },
    }
