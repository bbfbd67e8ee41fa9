"""The alerts of one seat, and the messages that announce their changes."""

from dataclasses import replace
from typing import NamedTuple

from cabin_monitor.core.samples import Alert, Kind, Level


class Finding(NamedTuple):
    """What a rule would alert on, in the order of `AlertBook.hold`."""

    kind: Kind
    level: Level
    cause: str


class AlertBook:
    """Each source of evidence holds one alert at most."""

    def __init__(self, seat: str) -> None:
        self.seat = seat
        self.active: dict[str, Alert] = {}
        self.changes: list[Alert] = []

    def hold(self, source: str, stamp: int, kind: Kind, level: Level, cause: str) -> None:
        """Raises the alert, escalates to it, or brings its cause up to date."""
        current = self.active.get(source)
        if current and (current.kind, current.level) == (kind, level):
            self.active[source] = replace(current, stamp=stamp, cause=cause)
            self.set_stale(source, stamp, stale=False)
            return
        self.clear(source, stamp)
        self.active[source] = Alert(stamp, self.seat, kind, level, source, stamp, cause)
        self.changes.append(self.active[source])

    def clear(self, source: str, stamp: int) -> None:
        if alert := self.active.pop(source, None):
            self.changes.append(replace(alert, stamp=max(stamp, alert.start), active=False))

    def set_stale(self, source: str, stamp: int, *, stale: bool) -> None:
        alert = self.active.get(source)
        if alert and alert.stale != stale:
            self.active[source] = replace(alert, stamp=stamp, stale=stale)
            self.changes.append(self.active[source])

    def acknowledge(self, stamp: int, kind: str) -> None:
        """Ends the stale alerts of that kind, or of every kind, and marks the fresh ones."""
        for source, alert in list(self.active.items()):
            if kind in {"", alert.kind} and (alert.stale or not alert.acknowledged):
                self.active[source] = replace(alert, stamp=stamp, acknowledged=True)
                if alert.stale:
                    self.clear(source, stamp)
                else:
                    self.changes.append(self.active[source])

    def take_changes(self) -> list[Alert]:
        changes, self.changes = self.changes, []
        return changes
