"""What one export holds."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from cabin_monitor.core.samples import Vitals


class Export(NamedTuple):
    packets: list[Vitals]
    messages: int  # the rows or records read
    signals: Counter[str]  # readings by name, with the unit in which the packets hold them

    @classmethod
    def joined(cls, parts: Sequence["Export"]) -> "Export":
        packets = [packet for part in parts for packet in part.packets]
        signals = sum((part.signals for part in parts), Counter[str]())
        return cls(packets, sum(part.messages for part in parts), signals)


def beats_from(start: int, rr_ms: Iterable[float], seat: str) -> Iterator[Vitals]:
    for interval in rr_ms:
        start += round(interval * 1e6)
        yield Vitals(start, seat, rr_ms=(interval,))
