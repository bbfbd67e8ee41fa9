"""Reads rosbag2 recordings, MCAP or sqlite3, as a folder or as one file."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from rosbags.interfaces import Connection, MessageDefinitionFormat
from rosbags.rosbag2 import Reader

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.stamps import SECOND
from cabin_monitor.replay.codec import OUR_PACKAGE, Codec, header_stamp

# A stamp further than this from the time of its recording comes from another clock.
CLOCK_TOLERANCE = 5 * SECOND


class Message(NamedTuple):
    topic: str
    recorded: int
    data: bytes


def is_bag(path: Path) -> bool:
    return path.is_dir() or path.suffix in {".mcap", ".db3"}


class Bag:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.restamped: Counter[str] = Counter()
        if path.is_dir() and not (path / "metadata.yaml").is_file():
            raise InputError(f"{path} is not a bag: it has no metadata.yaml")
        with self._opened() as (reader, connections):
            self.first_recorded, self.last_recorded = reader.start_time, reader.end_time
            self.types = {_full_name(one.topic): one.msgtype for one in connections}
            self._definitions = {
                one.msgtype: one.msgdef.data
                for one in connections
                if one.msgtype.startswith(OUR_PACKAGE)
                and one.msgdef.format == MessageDefinitionFormat.MSG
            }

    @cached_property
    def codec(self) -> Codec:
        return Codec(self._definitions)

    def topics_of(self, *message_types: str) -> list[str]:
        return sorted(topic for topic, found in self.types.items() if found in message_types)

    def messages(self, topics: Collection[str]) -> Iterator[Message]:
        """In the order of recording."""
        with self._opened() as (reader, connections):
            if wanted := [one for one in connections if _full_name(one.topic) in topics]:
                for connection, recorded, data in reader.messages(wanted):
                    yield Message(_full_name(connection.topic), recorded, data)

    def stamped(self, topics: Collection[str]) -> Iterator[tuple[int, Message]]:
        """With header stamps, moved onto the recorder's clock where they are off it or zero."""
        offsets: dict[str, int] = {}
        self.restamped.clear()
        for message in self.messages(topics):
            stamp, offset = header_stamp(message.data), offsets.get(message.topic, 0)
            if abs(stamp - message.recorded) <= CLOCK_TOLERANCE:
                offset = 0
            elif not stamp or abs(stamp + offset - message.recorded) > CLOCK_TOLERANCE:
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

    @contextmanager
    def _opened(self) -> Iterator[tuple[Reader, list[Connection]]]:
        try:
            with Reader(self.path) as reader:
                # The files' own lists: rosbags skips, in silence, a topic whose QoS is spelled
                # differently in metadata.yaml.
                storages = getattr(reader.storage, "storages", [reader.storage])
                yield reader, [one for storage in storages for one in storage.connections]
        except FileNotFoundError:
            raise
        except Exception as error:  # Damage surfaces as errors of sqlite, zstd, struct and more.
            raise InputError(f"{self.path} is not a readable bag: {error}") from error


def _full_name(topic: str) -> str:
    return topic if topic.startswith("/") else f"/{topic}"
