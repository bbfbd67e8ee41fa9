"""Signals kept at the resolution of a plot, so that memory does not grow with the drive."""

from cabin_monitor.core.stamps import SECOND

_MOST_BUCKETS = 1200


class _Buckets:
    def __init__(self) -> None:
        self.width = SECOND // 50

    def _index(self, offset: int) -> int:
        while offset // self.width >= _MOST_BUCKETS:
            self.width *= 2
            self._halve()
        return offset // self.width

    def _halve(self) -> None:
        raise NotImplementedError


class Series(_Buckets):
    """The lowest and the highest value of each bucket, so that a blink stays visible."""

    def __init__(self) -> None:
        super().__init__()
        self.ranges: dict[int, tuple[float, float]] = {}

    def add(self, offset: int, value: float) -> None:
        self._widen(self._index(offset), value, value)

    def _widen(self, index: int, low: float, high: float) -> None:
        known = self.ranges.get(index, (low, high))
        self.ranges[index] = (min(known[0], low), max(known[1], high))

    def _halve(self) -> None:
        finer, self.ranges = self.ranges, {}
        for index, (low, high) in finer.items():
            self._widen(index // 2, low, high)


class Spans(_Buckets):
    """How much of each bucket a condition held. A sample speaks until the next, or for `valid`."""

    def __init__(self, valid: int) -> None:
        super().__init__()
        self.valid = valid
        self.filled: dict[int, int] = {}
        self._holds_since: int | None = None

    @property
    def total(self) -> int:
        return sum(self.filled.values())

    def add(self, offset: int, *, holds: bool) -> None:
        start, self._holds_since = self._holds_since, offset if holds else None
        if start is None:
            return
        end = min(offset, start + self.valid)
        self._index(end)
        while start < end:
            index = start // self.width
            stop = min(end, (index + 1) * self.width)
            self.filled[index] = self.filled.get(index, 0) + stop - start
            start = stop

    def _halve(self) -> None:
        finer, self.filled = self.filled, {}
        for index, filled in finer.items():
            self.filled[index // 2] = self.filled.get(index // 2, 0) + filled
