"""Keeps, sealed, who was behind each mask or surrogate. It exists only where a key is set."""

import logging
import secrets
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np

from cabin_monitor.core.pixels import Array, Pixels, Points
from cabin_monitor.core.samples import Head, ScannedFrame
from cabin_monitor.core.stamps import SECOND
from cabin_monitor.privacy.settings import EscrowSettings
from cabin_monitor.privacy.vault import Stay, Vault

Embed = Callable[[Pixels, Points], Array]

_LOOK_EVERY, _SEAL_EVERY, _GONE_AFTER = SECOND, 5 * SECOND, 60 * SECOND
_FACING_DEG = 35
_OTHER_PERSON, _OTHER_FOR_LOOKS = 0.6, 3
_NEW_LOOK, _MOST_LOOKS = 0.2, 64
_log = logging.getLogger(__name__)


@dataclass
class _Visit:
    seat: str
    start: int
    end: int
    total: Array  # of the real identities, each by its weight
    weight: float
    anonymized: list[Array]
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    sealed: int | None = None

    def distance(self, other: "_Visit") -> float:
        return float(np.linalg.norm(self.total / self.weight - other.total / other.weight))

    def absorb(self, other: "_Visit") -> None:
        self.total, self.weight = self.total + other.total, self.weight + other.weight
        self.end = max(self.end, other.end)
        for look in other.anonymized:
            new = all(np.linalg.norm(look - known) > _NEW_LOOK for known in self.anonymized)
            if new and len(self.anonymized) < _MOST_LOOKS:
                self.anonymized.append(look)


class Witness:
    def __init__(self, source: str, settings: EscrowSettings, embed: Embed) -> None:
        self.problem = ""
        self._source, self._settings, self._embed = source, settings, embed
        self._vault = Vault(settings.folder)
        self._visits: dict[str, _Visit] = {}
        self._strangers: dict[str, list[_Visit]] = {}
        self._looked: dict[str, int] = {}
        self._writer = ThreadPoolExecutor(1)  # A slow disk must not hold up the driver's frames.

    def see(self, frame: ScannedFrame, head: Head, shown: Pixels, drawn: Head | None) -> bool:
        """Whether somebody else has taken the seat."""
        stamp, person = frame.stamp, head.person
        if (visit := self._visits.get(person)) and stamp - visit.end > _GONE_AFTER:
            self._seal(self._visits.pop(person))
            visit = None
        if visit and not self._strangers.get(person):
            visit.end = stamp
        if visit and stamp - self._looked[person] < _LOOK_EVERY:
            return False
        self._looked[person] = stamp
        facing = max(abs(head.yaw_deg), abs(head.pitch_deg)) <= _FACING_DEG
        weight = 1 if facing else 0.01  # A turned face is better than none, and no more.
        anonymized = [self._embed(shown, drawn.points)] if drawn else []
        look = _Visit(
            person,
            stamp,
            stamp,
            weight * self._embed(frame.pixels, head.points),
            weight,
            anonymized,
        )
        changed = False
        if visit is None:
            visit = self._visits[person] = look
            self._strangers[person] = []
        elif visit.weight < 1 or visit.distance(look) <= _OTHER_PERSON:
            visit.absorb(look)
            self._strangers[person] = []
        elif facing and (newcomer := self._newcomer(person, look)):
            self._seal(visit)
            visit = self._visits[person] = newcomer
            changed = True
        if visit.sealed is None or stamp - visit.sealed >= _SEAL_EVERY:
            visit.sealed = stamp
            self._seal(visit)
        return changed

    def close(self) -> None:
        for visit in self._visits.values():
            self._seal(visit)
        self._visits.clear()
        self._writer.shutdown()

    def _newcomer(self, person: str, look: _Visit) -> _Visit | None:
        """One odd look is a shadow or a hand; several that agree are another person."""
        agreeing = [one for one in self._strangers[person] if one.distance(look) <= _OTHER_PERSON]
        looks = self._strangers[person] = [*agreeing, look]
        if len(looks) < _OTHER_FOR_LOOKS:
            return None
        self._strangers[person] = []
        for later in looks[1:]:
            looks[0].absorb(later)
        looks[0].anonymized.clear()  # They still wore the surrogate of the one before.
        return looks[0]

    def _seal(self, visit: _Visit) -> None:
        stay = Stay(
            id=visit.id,
            source=self._source,
            seat=visit.seat,
            start_ns=visit.start,
            end_ns=visit.end,
            sealed_ns=time.time_ns(),
        )
        self._writer.submit(self._write, stay, visit.total / visit.weight, list(visit.anonymized))

    def _write(self, stay: Stay, real: Array, anonymized: list[Array]) -> None:
        try:
            self._vault.seal(stay, real, anonymized, self._settings.public_keys)
        except OSError as error:
            if not self.problem:
                _log.error("escrow is not being written: %s", error)
            self.problem = f"escrow is not being written: {error}"
