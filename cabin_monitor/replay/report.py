"""The report of one drive."""

import base64
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from cabin_monitor.core.stamps import SECOND, seconds
from cabin_monitor.graph.rig import Rig
from cabin_monitor.replay.history import History
from cabin_monitor.replay.pages import render_page
from cabin_monitor.replay.seat_history import SeatHistory
from cabin_monitor.replay.series import Series, Spans
from cabin_monitor.replay.summary import alert_rows

_WIDTH, _HEIGHT = 1000, 100  # of the coordinates in every plot
_TICK_STEPS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 86400)


class _Axis(NamedTuple):
    title: str
    low: float
    high: float
    scale: float = 1
    breaks_after_s: float = 1


_AXES = {
    "eye_openness": _Axis("Eye openness, %", 0, 150, 100),
    "gaze_yaw_deg": _Axis("Gaze to the left, °", -60, 60),
    "head_pitch_deg": _Axis("Head up, °", -30, 30),
    "mouth_openness": _Axis("Mouth open, %", 0, 60, 100),
    "perclos": _Axis("PERCLOS, %", 0, 30, 100),
    "pulse_bpm": _Axis("Pulse, bpm", 40, 130, breaks_after_s=8),
    "breathing": _Axis("Breaths a minute", 8, 25, breaks_after_s=8),
    "breathing_derived": _Axis("Breaths a minute, from RR", 8, 25, breaks_after_s=8),
    "irregular_rhythm": _Axis("Fibrillation, % likely", 0, 100, 100, breaks_after_s=12),
    "abnormal": _Axis("Abnormal state, % likely", 0, 100, 100, breaks_after_s=12),
    "stress": _Axis("Stress, % likely", 0, 100, 100, breaks_after_s=12),
    "fatigue": _Axis("Fatigue, level", 1, 5, breaks_after_s=12),
    "speed_kmh": _Axis("Speed, km/h", 0, 60),
    "steering_deg": _Axis("Steering to the left, °", -10, 10),
}
_LANES = {
    "eyes_closed": "Eyes closed",
    "eyes_off_road": "Eyes off the road",
    "face": "Face seen",
    "eyes": "Eyes seen",
    "pulse": "Pulse known",
    "vehicle": "Speed known",
}


def render_report(
    title: str, history: History, summary: Mapping[str, Any], rig: Rig, model_hashes: Sequence[str]
) -> str:
    duration = max(history.duration, 1)
    thumbnails = [e.thumbnail and base64.b64encode(e.thumbnail).decode() for e in history.episodes]
    return render_page(
        "report",
        title=title,
        summary=summary,
        duration_s=seconds(duration),
        ticks=_ticks(seconds(duration)),
        alerts=list(zip(itertools.count(1), alert_rows(history), thumbnails)),
        seats={name: _seat(seat, duration) for name, seat in history.seats.items()},
        lane_titles=_LANES,
        rig=rig.to_yaml(),
        model_hashes=model_hashes,
    )


def _seat(seat: SeatHistory, duration: int) -> dict[str, Any]:
    return {
        "known": list(_bars(seat.known, duration)),
        "behaviour": {name: list(_bars(spans, duration)) for name, spans in seat.behaviour.items()},
        "hands": {name: list(_bars(seat.hands[name], duration)) for name in sorted(seat.hands)},
        "coverage": {name: list(_bars(spans, duration)) for name, spans in seat.coverage.items()},
        "plots": [
            _plot(seat.signals[n], axis, duration) for n, axis in _AXES.items() if n in seat.signals
        ],
    }


def _bars(spans: Spans, duration: int) -> Iterator[tuple[float, float, float]]:
    """(x, width, opacity) for each run of equally full buckets."""
    unit = spans.width * _WIDTH / duration
    fullness = [
        math.ceil(4 * spans.filled.get(n, 0) / spans.width) / 4
        for n in range(max(spans.filled, default=-1) + 1)
    ]
    index = 0
    for opacity, run in itertools.groupby(fullness):
        length = len(list(run))
        if opacity:
            yield round(index * unit, 1), round(length * unit, 1), opacity
        index += length


def _plot(series: Series, axis: _Axis, duration: int) -> dict[str, Any]:
    low = math.floor(min(axis.low, *(r[0] * axis.scale for r in series.ranges.values())))
    high = math.ceil(max(axis.high, *(r[1] * axis.scale for r in series.ranges.values())))
    path, previous = [], -math.inf
    for index, extremes in sorted(series.ranges.items()):
        joined = (index - previous - 1) * series.width <= axis.breaks_after_s * SECOND
        x = min((index + 0.5) * series.width / duration, 1) * _WIDTH
        bottom, top = ((high - value * axis.scale) / (high - low) * _HEIGHT for value in extremes)
        path.append(f"{'L' if joined else 'M'}{x:.1f} {bottom:.0f}V{top:.0f}")
        previous = index
    return {"title": axis.title, "low": low, "high": high, "path": "".join(path)}


def _ticks(duration_s: float) -> range:
    step = next((step for step in _TICK_STEPS_S if duration_s / step <= 12), int(duration_s / 10))
    return range(0, math.ceil(duration_s * 0.97), step)
