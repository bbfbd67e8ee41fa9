"""Writes samples to an MCAP file that `ros2 bag` and Foxglove open."""

import os
from pathlib import Path
from typing import NamedTuple

from mcap.writer import Writer

from cabin_monitor import __version__
from cabin_monitor.core.samples import Sample
from cabin_monitor.replay.codec import Codec

_CHUNK_BYTES = 512 << 10


class Encoded(NamedTuple):
    """A message that is written as it came."""

    stamp: int
    cdr: bytes


class BagWriter:
    def __init__(self, path: Path, codec: Codec) -> None:
        self._file = path.open("wb")
        self._codec = codec
        self._writer = Writer(self._file, chunk_size=_CHUNK_BYTES)
        self._writer.start(profile="ros2", library=f"cabin_monitor {__version__}")
        self._channels: dict[str, int] = {}

    @property
    def size(self) -> int:
        return self._file.tell()

    def declare(self, topic: str, message_type: str) -> int:
        if topic not in self._channels:
            definition = self._codec.definition(message_type)
            schema = self._writer.register_schema(message_type, "ros2msg", definition)
            metadata = {"offered_qos_profiles": ""}
            self._channels[topic] = self._writer.register_channel(topic, "cdr", schema, metadata)
        return self._channels[topic]

    def write(self, topic: str, message_type: str, sample: Sample, delay: int = 0) -> None:
        """The message counts as recorded `delay` after its stamp."""
        data = (
            sample.cdr if isinstance(sample, Encoded) else self._codec.encode(sample, message_type)
        )
        self._writer.add_message(
            self.declare(topic, message_type), sample.stamp + delay, data, sample.stamp
        )

    def sync(self) -> None:
        """All that was written before will survive a power cut."""
        self._writer.flush()  # type: ignore[no-untyped-call]
        os.fsync(self._file.fileno())

    def close(self) -> None:
        with self._file:
            self._writer.finish()  # type: ignore[no-untyped-call]
