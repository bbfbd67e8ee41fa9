"""Everything that the alert stage hears on one drive, in its order: a policy replays from this."""

import dataclasses
import gzip
import marshal
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum
from functools import cache
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints

from cabin_monitor.alerts.policy import Policy
from cabin_monitor.alerts.stage import AlertStage, Input
from cabin_monitor.core.samples import Alert, Sample
from cabin_monitor.core.seats import SeatSensors
from cabin_monitor.core.stage import Stage

_KINDS: tuple[type, ...] = get_args(Input)
_TICK, _FINISH, _BATCH = -1, -2, 4096
Convert = Callable[[Any], Any]


class Taping(Stage):
    """Takes the alert stage's place. Plain tuples read back several times faster than CDR."""

    def __init__(self, file: gzip.GzipFile) -> None:
        self._file = file
        self._batch: list[tuple[int, str, Any]] = []

    def receive(self, source: str, sample: Any) -> Iterable[Sample]:
        kind: Any = type(sample)
        return self._add(_KINDS.index(kind), source, _converters(kind)[0](sample))

    def tick(self, now: int) -> Iterable[Sample]:
        return self._add(_TICK, "", now)

    def finish(self, now: int) -> Iterable[Sample]:
        return self._add(_FINISH, "", now)

    def _add(self, kind: int, source: str, content: Any) -> Iterable[Sample]:
        self._batch.append((kind, source, content))
        if kind == _FINISH or len(self._batch) >= _BATCH:
            data, self._batch = marshal.dumps(self._batch), []
            self._file.write(len(data).to_bytes(4) + data)
        return ()


def alerts_under(
    policies: Sequence[Policy], tape: Path, seats: Sequence[SeatSensors]
) -> list[list[Alert]]:
    """Per policy, each alert as it ended."""
    stages = [AlertStage(seats, policy, with_states=False) for policy in policies]
    ended: list[list[Alert]] = [[] for _ in policies]
    readers = [_converters(kind)[1] for kind in _KINDS]
    for batch in _batches(tape):
        entries = [
            (kind, source, one if kind < 0 else readers[kind](one)) for kind, source, one in batch
        ]
        for number, stage in enumerate(stages):
            for kind, source, one in entries:
                changes = (
                    stage.receive(source, one)
                    if kind >= 0
                    else stage.tick(one)
                    if kind == _TICK
                    else stage.finish(one)
                )
                if changes:
                    ended[number] += [a for a in changes if isinstance(a, Alert) and not a.active]
            if entries[-1][0] == _FINISH:
                stages[number] = AlertStage(seats, policies[number], with_states=False)
    return ended


def _batches(tape: Path) -> Iterator[list[tuple[int, str, Any]]]:
    with gzip.open(tape) as file:
        while length := file.read(4):
            yield marshal.loads(file.read(int.from_bytes(length)))


@cache
def _converters(kind: Any) -> tuple[Convert, Convert]:
    """To plain values and back; for a type that is plain already, both leave it as it is."""
    if isinstance(kind, type) and issubclass(kind, Enum):
        return lambda member: member.value, {member.value: member for member in kind}.__getitem__
    if get_origin(kind) is tuple and (item := _converters(get_args(kind)[0])) != _PLAIN:
        return lambda items: tuple(map(item[0], items)), lambda items: tuple(map(item[1], items))
    if not dataclasses.is_dataclass(kind):
        return _PLAIN
    fields = [(name, *_converters(hint)) for name, hint in get_type_hints(kind).items()]
    special = [(place, read) for place, (_, _, read) in enumerate(fields) if read is not _PLAIN[1]]
    make: Any = kind

    def rebuilt(values: list[Any]) -> Any:
        for place, read in special:
            values[place] = read(values[place])
        return make(*values)

    return lambda sample: [write(getattr(sample, name)) for name, write, _ in fields], rebuilt


def _plain(value: Any) -> Any:
    return float(value) if isinstance(value, float) else value  # NumPy's floats do not marshal.


_PLAIN: tuple[Convert, Convert] = _plain, _plain
