"""Reads rosbag2 recordings, MCAP or sqlite3, as a folder or as one file."""

import shutil
import tempfile
import weakref
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from rosbags.interfaces import Connection, MessageDefinitionFormat
from rosbags.rosbag2 import Reader

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.stamps import SECOND
from cabin_monitor.replay.codec import (
    HEADLESS_TYPES,
    OUR_PACKAGE,
    Codec,
    DamagedMessageError,
    header_stamp,
)
from cabin_monitor.replay.ros1 import Ros1Reader
from cabin_monitor.replay.salvage import is_cut_short, salvage

# A stamp further than this from the time of its recording comes from another clock.
CLOCK_TOLERANCE = 5 * SECOND
MAX_MESSAGE_BYTES = 256 << 20
_TOO_LARGE = f"it holds a message or a chunk of over {MAX_MESSAGE_BYTES >> 20} MiB"
BAG_FILES = {".mcap", ".db3"}


class Message(NamedTuple):
    topic: str
    recorded: int
    data: bytes


def is_bag(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in {*BAG_FILES, ".bag"}


class Bag:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.restamped: Counter[str] = Counter()
        self.notes: list[str] = []
        self.types: dict[str, str] = {}
        self.connections: dict[str, Connection] = {}
        self._definitions: dict[str, str] = {}
        self._scratch: str | None = None
        self._parts = [self._whole(part) for part in _parts_of(path)]
        self.last_recorded = 0
        for part in self._parts:
            with self._opened(part) as (reader, connections):
                self.last_recorded = max(self.last_recorded, reader.end_time)
                for one in connections:
                    self.types[_full_name(one.topic)] = one.msgtype
                    self.connections[_full_name(one.topic)] = one
                    if (
                        one.msgtype.startswith(OUR_PACKAGE)
                        and one.msgdef.format == MessageDefinitionFormat.MSG
                    ):
                        self._definitions[one.msgtype] = one.msgdef.data

    @cached_property
    def codec(self) -> Codec:
        return Codec(self._definitions)

    @cached_property
    def _todays_codec(self) -> Codec:
        return Codec()

    def as_of_today(self, topic: str, data: bytes, kind: type) -> bytes:
        """The message in today's definition, which may have gained fields since."""
        message_type, today = self.types[topic], self._todays_codec
        if message_type not in self._definitions:
            return data
        try:
            return today.encode(self.codec.decode(data, message_type, kind), message_type)
        except DamagedMessageError:
            return data

    def topics_of(self, *message_types: str) -> list[str]:
        return sorted(topic for topic, found in self.types.items() if found in message_types)

    def messages(self, topics: Collection[str]) -> Iterator[Message]:
        """In the order of recording."""
        for part in self._parts:
            with self._opened(part) as (reader, connections):
                if wanted := [one for one in connections if _full_name(one.topic) in topics]:
                    for connection, recorded, data in reader.messages(wanted):
                        if len(data) > MAX_MESSAGE_BYTES:
                            raise ValueError(_TOO_LARGE)
                        yield Message(_full_name(connection.topic), recorded, data)

    def stamped(self, topics: Collection[str]) -> Iterator[tuple[int, Message]]:
        """With header stamps, moved onto the recorder's clock where they are off it or zero."""
        offsets: dict[str, int] = {}
        self.restamped.clear()
        for message in self.messages(topics):
            headless = self.types[message.topic] in HEADLESS_TYPES
            stamp = message.recorded if headless else header_stamp(message.data)
            offset = offsets.get(message.topic, 0)
            if abs(stamp - message.recorded) <= CLOCK_TOLERANCE:
                offset = 0
            elif not stamp:
                offset = message.recorded
            elif abs(stamp + offset - message.recorded) > CLOCK_TOLERANCE:
                offset = offsets[message.topic] = message.recorded - stamp
            if offset:
                self.restamped[message.topic] += 1
            yield stamp + offset, message

    def start(self, topics: Collection[str]) -> int:
        """The earliest stamp on the topics."""
        earliest = None
        for stamp, message in self.stamped(topics):
            earliest = stamp if earliest is None else min(earliest, stamp)
            if message.recorded > earliest + CLOCK_TOLERANCE:
                break
        if earliest is None:
            raise InputError(f"{self.path} has no messages on {', '.join(topics)}")
        return earliest

    def _whole(self, part: Path) -> Path:
        if part.suffix != ".mcap" or part.is_dir() or not is_cut_short(part):
            return part
        if self._scratch is None:
            self._scratch = tempfile.mkdtemp()
            weakref.finalize(self, shutil.rmtree, self._scratch)
        copy = Path(self._scratch, part.name)
        self.notes.append(
            f"{part.name} was cut short; its first {salvage(part, copy)} messages were saved."
        )
        return copy

    @contextmanager
    def _opened(self, part: Path) -> Iterator[tuple[Reader, list[Connection]]]:
        try:
            opened: Any = (
                Ros1Reader(part)
                if part.suffix.lower() == ".bag" and part.is_file()
                else Reader(part)
            )
            with opened as reader:
                # The files' own lists: rosbags skips, in silence, a topic whose QoS is spelled
                # differently in metadata.yaml.
                storages = getattr(reader.storage, "storages", [reader.storage])
                chunks = (chunk for storage in storages for chunk in getattr(storage, "chunks", ()))
                if any(chunk.uncompressed_size > MAX_MESSAGE_BYTES for chunk in chunks):
                    raise ValueError(_TOO_LARGE)
                yield reader, [one for storage in storages for one in storage.connections]
        except FileNotFoundError:
            raise
        except Exception as error:  # Damage surfaces as errors of sqlite, zstd, struct and more.
            raise InputError(f"{self.path} is not a readable bag: {error}") from error


def _parts_of(path: Path) -> list[Path]:
    """A recorder that loses its power writes no metadata.yaml, and ours never does."""
    if not path.is_dir() or (path / "metadata.yaml").is_file():
        return [path]
    parts = [part for part in path.iterdir() if part.suffix in BAG_FILES and part.stat().st_size]
    if not parts:
        raise InputError(f"{path} is not a bag: it has no metadata.yaml, .mcap or .db3 file")
    series = {part.stem.rstrip("0123456789") for part in parts}
    if len(series) > 1:
        raise InputError(f"{path} holds several bags; name one of them")
    return sorted(parts, key=lambda part: (len(part.name), part.name))


def _full_name(topic: str) -> str:
    return topic if topic.startswith("/") else f"/{topic}"
