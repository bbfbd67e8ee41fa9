"""How a node's inputs are doing, in the terms of /diagnostics (REP 107)."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import SimpleNamespace
from typing import NamedTuple

from cabin_monitor.core.stamps import seconds

OK, WARN, ERROR = 0, 1, 2
DIAGNOSTICS, DIAGNOSTICS_TYPE = "/diagnostics", "diagnostic_msgs/msg/DiagnosticArray"
_SILENT_AFTER_S = 3
_WRONG_CLOCK_S = 1
_CLOCK_READ_EVERY_S = 0.02  # Reading ROS time costs more than all else that a CAN frame does.


class Health(NamedTuple):
    subject: str
    level: int
    message: str
    values: Mapping[str, object]


@dataclass(frozen=True, slots=True)
class Diagnostics:
    """Travels as diagnostic_msgs/DiagnosticArray."""

    stamp: int
    status: list[SimpleNamespace]

    def add(self, node: str, health: Health) -> None:
        values = [
            SimpleNamespace(key=key, value=str(value)) for key, value in health.values.items()
        ]
        name = f"{node}: {health.subject}"
        self.status.append(
            SimpleNamespace(
                level=health.level,
                name=name,
                message=health.message,
                hardware_id=health.subject,
                values=values,
            )
        )


class TopicHealth:
    def __init__(self) -> None:
        self.latency_s: float | None = None
        self._count = self._losses = 0
        self._offset_s: float | None = None
        self._began = self._reported = time.monotonic()
        self._last_heard: float | None = None
        self._clock_read = 0.0

    def heard(self, stamp: int, now: Callable[[], int]) -> None:
        self._count += 1
        self._last_heard = moment = time.monotonic()
        if moment - self._clock_read >= _CLOCK_READ_EVERY_S and (clock := now()):
            self._clock_read, behind_s = moment, seconds(clock - stamp)
            # The quickest message of the period bounds the offset between the two clocks.
            self._offset_s = behind_s if self._offset_s is None else min(self._offset_s, behind_s)

    def report(self, topic: str, lateness_s: float, losses: Mapping[str, int]) -> Health:
        """Covers the time since the last report; the `losses` are totals."""
        moment = time.monotonic()
        age_s = moment - (self._last_heard or self._began)
        rate_hz, offset_s = self._count / (moment - self._reported), self._offset_s
        lost, self._losses = sum(losses.values()) - self._losses, sum(losses.values())
        self._count, self._reported, self._offset_s = 0, moment, None
        level, message = OK, "ok"
        if age_s > _SILENT_AFTER_S + lateness_s:
            level, message = ERROR, "silent"
        elif offset_s is not None and not -_WRONG_CLOCK_S < offset_s < _WRONG_CLOCK_S + lateness_s:
            level, message = WARN, "its stamps are off this host's clock"
        elif lost:
            level, message = WARN, "losing messages"
        timings = {
            "rate_hz": rate_hz,
            "age_s": age_s,
            "latency_s": self.latency_s,
            "clock_offset_s": offset_s,
        }
        shown = {name: "" if value is None else f"{value:.3f}" for name, value in timings.items()}
        return Health(topic, level, message, {**shown, **losses})
