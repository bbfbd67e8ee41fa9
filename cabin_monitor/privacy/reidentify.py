"""Finds one record of the escrow, opens it, and compares it with candidates."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.pixels import Array
from cabin_monitor.core.stamps import SECOND
from cabin_monitor.privacy.vault import Record, Stay, Vault, unseal

# dlib's own 0.6 is meant for one pair. Among many candidates, somebody is that near to a stranger.
_CERTAIN_WITHIN, _LIKELY_WITHIN, _LEAD = 0.42, 0.55, 0.08
_SURROGATE_WITHIN, _CLEARLY_NEARER = 0.4, 0.8
_SLACK = 5 * SECOND  # A record is sealed this often, so a power cut can cost as much of its end.


class Query(NamedTuple):
    face: Array | None = None  # an anonymized identity
    seat: str | None = None
    time_ns: int | None = None
    record: str | None = None


class Answer(NamedTuple):
    stay: Stay
    match: str | None
    distances: dict[str, float]  # nearest first


def reidentify(
    vault: Vault, key: Any, query: Query, candidates: Mapping[str, Array], reason: str
) -> Answer:
    """Each candidate has a row per photograph. Nothing is opened unless the access is logged."""
    asked = {"by_face": query.face is not None, "seat": query.seat, "time_ns": query.time_ns}
    vault.log("search", reason, key=str(key.to_public()), **asked)
    path, record = _find(vault, key, query)
    vault.log("open", reason, record=record.stay.id, candidates=len(candidates))
    if (real := unseal(path, record, "real", key)) is None:
        raise InputError(f"this key does not open {path}; it is sealed to another")
    nearest = {name: _distance(photos, real[0]) for name, photos in candidates.items()}
    distances = dict(sorted(nearest.items(), key=lambda item: item[1]))
    match = best_match(distances)
    vault.log("answer", reason, record=record.stay.id, matched=match is not None)
    return Answer(record.stay, match, distances)


def best_match(distances: Mapping[str, float]) -> str | None:
    """A candidate who is very near, or fairly near and well ahead of the next."""
    (nearest, name), (second, _) = sorted(
        [*((d, n) for n, d in distances.items()), *[(9.0, "")] * 2]
    )[:2]
    clear = nearest <= _CERTAIN_WITHIN or (nearest <= _LIKELY_WITHIN and second - nearest >= _LEAD)
    return name if clear else None


def fits(stay: Stay, query: Query, slack: int = 0) -> bool:
    return (
        query.record in {None, stay.id}
        and query.seat in {None, stay.seat}
        and (query.time_ns is None or stay.start_ns - slack <= query.time_ns <= stay.end_ns + slack)
    )


def _find(vault: Vault, key: Any, query: Query) -> tuple[Path, Record]:
    records, damaged = vault.shelf()
    found = {path: one for path, one in records.items() if fits(one.stay, query)} or {
        path: one for path, one in records.items() if fits(one.stay, query, _SLACK)
    }
    if query.face is not None and found:
        found = _wearing(query.face, found, key, damaged)
    if not found:
        note = (
            f"; {len(damaged)} cannot be read, such as the damaged {damaged[0]}" if damaged else ""
        )
        raise InputError(f"no record in {vault.folder} fits that{note}")
    if len(found) > 1:
        names = ", ".join(f"{one.stay.id} ({one.stay.source})" for one in list(found.values())[:5])
        raise InputError(f"{len(found)} records fit; add --seat and --time, or --record: {names}")
    return found.popitem()


def _wearing(
    face: Array, records: dict[Path, Record], key: Any, damaged: list[Path]
) -> dict[Path, Record]:
    """Opens only the surrogates' identities, which belong to nobody."""
    distances, locked = {}, 0
    for path, record in records.items():
        try:
            looks = unseal(path, record, "anonymized", key)
        except InputError:
            damaged.append(path)
            continue
        locked += looks is None
        if looks is not None and len(looks):
            distances[path] = _distance(looks, face)
    if locked == len(records):
        raise InputError("this key opens none of the records; they are sealed to another")
    limit = min(min(distances.values(), default=0) / _CLEARLY_NEARER, _SURROGATE_WITHIN)
    return {path: records[path] for path, distance in distances.items() if distance <= limit}


def _distance(identities: Array, one: Array) -> float:
    return float(np.linalg.norm(identities - one, axis=1).min())
