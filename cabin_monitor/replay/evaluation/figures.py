"""From tallies to figures, each with its 95% interval when persons are drawn again."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.pixels import Array
from cabin_monitor.core.samples import Kind
from cabin_monitor.replay.evaluation.matching import Cell, Tally

ALL = "all"
FIGURES = ("recall", "precision", "false_per_hour", "delay_s", "unobserved")
_RESAMPLES = 1000
_GATE = re.compile(rf"(?:(\w+)\.)?({'|'.join(FIGURES)})\s*(<=|>=)\s*(\d*\.?\d+)")
Tallies = Mapping[Cell, Tally]


def tables(tallies: Tallies) -> dict[str, dict[str, dict[str, Any]]]:
    by_kind = _grouped(tallies, lambda cell: cell.kind)
    return {
        "kinds": {name: _described(own) for name, own in ({ALL: tallies} | by_kind).items()},
        "seats": {n: _described(own) for n, own in _grouped(tallies, lambda c: c.seat).items()},
        "persons": {n: _described(own) for n, own in _grouped(tallies, lambda c: c.person).items()},
    }


def differences(tallies: Tallies, other: Tallies) -> dict[str, dict[str, Any]]:
    """The other's figures less these, by kind, on the same draws of persons."""
    persons, found = sorted({cell.person for cell in (*tallies, *other)}), {}
    for kind in (ALL, *sorted({cell.kind for cell in (*tallies, *other)})):
        first, second = (
            _draws(_sums({c: t for c, t in one.items() if kind in {ALL, c.kind}}, persons))
            for one in (tallies, other)
        )
        found[kind] = _summarized(second - first)
    return found


def parse_gate(text: str) -> tuple[str, str, str, float]:
    match = _GATE.fullmatch(text.strip())
    if not match or match[1] not in {None, ALL, *Kind}:
        raise InputError(
            f"--require takes a rule such as sleep.recall>=0.9, not '{text}'; "
            f"the figures are {', '.join(FIGURES)}"
        )
    return match[1] or ALL, match[2], match[3], float(match[4])


def passes(text: str, kinds: Mapping[str, Mapping[str, Any]]) -> bool:
    """A figure that could not be measured passes no gate."""
    kind, figure, relation, limit = parse_gate(text)
    value = kinds.get(kind, {}).get(figure)
    return value is not None and bool(value >= limit if relation == ">=" else value <= limit)


def _grouped(tallies: Tallies, name_of: Callable[[Cell], str]) -> dict[str, Tallies]:
    groups: dict[str, dict[Cell, Tally]] = defaultdict(dict)
    for cell in sorted(tallies, key=name_of):
        groups[name_of(cell)][cell] = tallies[cell]
    return dict(groups)


def _described(tallies: Tallies) -> dict[str, Any]:
    sums = _sums(tallies, sorted({cell.person for cell in tallies}))
    events, found, _, true, false, hours, *_ = sums.sum(axis=0).tolist()
    counts = {"events": events, "found": found, "true_alerts": true, "false_alerts": false}
    return (
        {k: round(v) for k, v in counts.items()}
        | {"hours": round(hours, 4)}
        | _summarized(_draws(sums))
    )


def _sums(tallies: Tallies, persons: list[str]) -> Array:
    """A row per person. An hour in a seat is one hour, however many kinds were watched in it."""
    rows, place = np.zeros((len(persons), 8)), {person: n for n, person in enumerate(persons)}
    hours: dict[tuple[str, str], float] = defaultdict(float)
    for cell, one in tallies.items():
        counts = one.events, len(one.delays_s), sum(one.delays_s), one.true_alerts, one.false_alerts
        rows[place[cell.person]] += (*counts, 0, one.unobserved_hours, one.hours)
        hours[cell.person, cell.seat] = max(hours[cell.person, cell.seat], one.hours)
    for (person, _), value in hours.items():
        rows[place[person], 5] += value
    return rows


def _draws(sums: Array) -> Array:
    """The figures as measured, then for each draw of persons."""
    count, weights = len(sums), np.ones((1, len(sums)))
    if count > 1:
        weights = np.vstack(
            [weights, np.random.default_rng(0).multinomial(count, [1 / count] * count, _RESAMPLES)]
        )
    events, found, delay, true, false, hours, unobserved, watched = (weights @ sums).T
    with np.errstate(all="ignore"):
        return np.array(
            [
                found / events,
                true / (true + false),
                false / hours,
                delay / found,
                unobserved / watched,
            ]
        )


def _summarized(draws: Array) -> dict[str, Any]:
    figures: dict[str, Any] = {}
    for name, (measured, *drawn) in zip(FIGURES, draws.tolist(), strict=True):
        known = [value for value in drawn if np.isfinite(value)]
        figures[name] = round(measured, 4) if np.isfinite(measured) else None
        figures[f"{name}_95"] = (
            np.percentile(known, [2.5, 97.5]).round(4).tolist() if known else None
        )
    return figures
