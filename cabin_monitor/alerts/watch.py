"""Notices that one kind of evidence is missing, and says why."""

from cabin_monitor.alerts.book import AlertBook
from cabin_monitor.core.samples import Kind, Level
from cabin_monitor.core.stamps import nanoseconds


class Watch:
    """Evidence counts as present once it has been good for `steady_s` without a break.

    With a `level`, missing it for `timeout_s` raises `degraded`.
    """

    def __init__(
        self, name: str, silence: str, timeout_s: float, level: Level | None, steady_s: float = 0
    ) -> None:
        self.name = name
        self._silence = silence
        self._timeout = nanoseconds(timeout_s)
        self._level = level
        self._steady = nanoseconds(steady_s)
        self._problem: tuple[int, str] | None = None
        self._good_since: int | None = None
        self._last_good: int | None = None
        self._expected_from: int | None = None

    def report(self, stamp: int, problem: str, book: AlertBook) -> None:
        """An empty `problem` means that the evidence is good."""
        if problem:
            self._problem, self._good_since = (stamp, problem), None
            return
        if self._good_since is None:
            self._good_since = stamp
        if stamp - self._good_since >= self._steady:
            self._problem = None
            self._last_good = self._expected_from = stamp
            book.clear(self.name, stamp)

    def excuse(self, stamp: int) -> None:
        """Starts the timeout afresh: until now, the evidence could not have come."""
        self._expected_from = stamp

    def missing(self, now: int) -> str:
        """The cause, or nothing while the evidence is fresh."""
        if self._last_good is not None and now - self._last_good <= self._timeout:
            return ""
        if self._problem and now - self._problem[0] <= self._timeout:
            return self._problem[1]
        return self._silence

    def tick(self, now: int, book: AlertBook) -> None:
        if self._expected_from is None:
            self._expected_from = now
        if self._level and now - self._expected_from > self._timeout:
            book.hold(self.name, now, Kind.DEGRADED, self._level, self.missing(now))
