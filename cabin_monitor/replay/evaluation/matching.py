"""Pairs one drive's alerts with its labelled events, and tallies them by kind, seat and person."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

from cabin_monitor.core.samples import Kind
from cabin_monitor.replay.labels import Label
from cabin_monitor.replay.summary import AlertRow

# How long after an event its alert may still begin: rules and windows take their time.
_LAG_S = {Kind.PULSE_LOW: 10, Kind.PULSE_HIGH: 10, Kind.DEGRADED: 5} | dict.fromkeys(
    (Kind.BREATHING, Kind.IRREGULAR_RHYTHM, Kind.ABNORMAL, Kind.STRESS, Kind.FATIGUE), 60
)
# Within one of these, an alert on the way to another kind, or beyond it, is not a false one.
_FAMILIES = (
    {Kind.MICROSLEEP, Kind.SLEEP, Kind.UNRESPONSIVE},
    {Kind.DISTRACTION, Kind.UNRESPONSIVE, Kind.PHONE},
)
_SHARES = 200


class Cell(NamedTuple):
    kind: str
    seat: str
    person: str


@dataclass
class Tally:
    events: int = 0
    delays_s: list[float] = field(default_factory=list)  # one per event that was found
    true_alerts: int = 0
    false_alerts: int = 0
    hours: float = 0
    unobserved_hours: float = 0


class Moment(NamedTuple):
    outcome: str  # found, miss or false
    seat: str
    kind: str
    start_s: float
    end_s: float
    detail: str


class _Spans:
    """Finds those that touch an interval without looking at them all."""

    def __init__(self, spans: Sequence[tuple[float, float]]) -> None:
        self._spans = sorted(spans)
        self._starts = [start for start, _ in self._spans]
        self._reach = list(accumulate((end for _, end in self._spans), max))

    def touching(self, start: float, end: float) -> list[tuple[float, float]]:
        near = self._spans[bisect_left(self._reach, start) : bisect_right(self._starts, end)]
        return [span for span in near if span[1] >= start]


def match(
    alerts: Sequence[AlertRow],
    rows: Sequence[Label],
    unnamed: str,
    tolerance_s: float,
) -> tuple[dict[Cell, Tally], list[Moment]]:
    tallies: dict[Cell, Tally] = defaultdict(Tally)
    moments = []
    events, raised = defaultdict(list), defaultdict(list)
    for row in (row for row in rows if row.label in set(Kind)):
        events[row.seat, row.label].append(
            (row.start_s - tolerance_s, row.end_s + _lag(row.label, tolerance_s))
        )
    for alert in alerts:
        raised[alert.seat, alert.kind].append((alert.start_s, alert.end_s))
    allowed = defaultdict(lambda: _Spans([]), {key: _Spans(spans) for key, spans in events.items()})
    active = defaultdict(lambda: _Spans([]), {key: _Spans(spans) for key, spans in raised.items()})
    person_at = persons_in(rows, unnamed)
    for row in (row for row in rows if row.label in set(Kind)):
        tally = tallies[
            Cell(row.label, row.seat, person_at(row.seat, (row.start_s + row.end_s) / 2))
        ]
        tally.events += 1
        found = active[row.seat, row.label].touching(
            row.start_s, row.end_s + _lag(row.label, tolerance_s)
        )
        detail = f"line {row.line} of the labels"
        if found:
            tally.delays_s.append(max(found[0][0] - row.start_s, 0))
        moments.append(
            Moment(
                "found" if found else "miss", row.seat, row.label, row.start_s, row.end_s, detail
            )
        )
    for alert in alerts:
        tally = tallies[Cell(alert.kind, alert.seat, person_at(alert.seat, alert.start_s))]
        kin = {kind for family in _FAMILIES if alert.kind in family for kind in family}
        if allowed[alert.seat, alert.kind].touching(alert.start_s, alert.end_s):
            tally.true_alerts += 1
        elif not any(
            allowed[alert.seat, kind].touching(alert.start_s, alert.start_s) for kind in kin
        ):
            tally.false_alerts += 1
            moments.append(
                Moment("false", alert.seat, alert.kind, alert.start_s, alert.end_s, alert.cause)
            )
    return tallies, sorted(moments, key=lambda moment: moment.start_s)


def persons_in(rows: Sequence[Label], unnamed: str) -> Callable[[str, float], str]:
    """Whoever was last named in the seat; before any was, the first."""
    named: dict[str, list[tuple[float, str]]] = defaultdict(list)
    for row in sorted((row for row in rows if row.person), key=lambda row: row.start_s):
        named[row.seat].append((row.start_s, row.person))

    def person_at(seat: str, time_s: float) -> str:
        place = bisect_right(named[seat], time_s, key=lambda entry: entry[0])
        return named[seat][max(place - 1, 0)][1] if named[seat] else f"{seat} of {unnamed}"

    return person_at


def time_shares(
    rows: Sequence[Label], unnamed: str, seat: str, duration_s: float
) -> dict[str, float]:
    person_at = persons_in(rows, unnamed)
    counts = Counter(person_at(seat, duration_s * (n + 0.5) / _SHARES) for n in range(_SHARES))
    return {person: count / _SHARES for person, count in counts.items()}


def _lag(kind: str, tolerance_s: float) -> float:
    return tolerance_s + _LAG_S.get(Kind(kind), 0)
