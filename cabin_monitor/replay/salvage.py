"""Rescues the whole chunks of an MCAP file that a power cut left without its end."""

from contextlib import suppress
from pathlib import Path

from mcap.records import Channel, Message, Schema
from mcap.stream_reader import StreamReader
from mcap.writer import MCAP0_MAGIC, CompressionType, Writer


def is_cut_short(path: Path) -> bool:
    size = len(MCAP0_MAGIC)
    with path.open("rb") as file:
        if file.read(size) != MCAP0_MAGIC:
            return False
        file.seek(-size, 2)
        return file.tell() == 0 or file.read() != MCAP0_MAGIC


def salvage(path: Path, copy: Path) -> int:
    """Returns the number of messages saved."""
    schemas, channels, saved = {0: 0}, {}, 0
    with path.open("rb") as damaged, copy.open("wb") as whole:
        writer = Writer(whole, compression=CompressionType.NONE)
        writer.start(profile="ros2")
        with suppress(Exception):  # The cut shows as any error of mcap, struct or zstd.
            for record in StreamReader(damaged, validate_crcs=True).records:
                if isinstance(record, Schema) and record.id not in schemas:
                    schemas[record.id] = writer.register_schema(
                        record.name, record.encoding, record.data
                    )
                elif isinstance(record, Channel) and record.id not in channels:
                    channels[record.id] = writer.register_channel(
                        record.topic,
                        record.message_encoding,
                        schemas[record.schema_id],
                        record.metadata,
                    )
                elif isinstance(record, Message):
                    writer.add_message(
                        channels[record.channel_id],
                        record.log_time,
                        record.data,
                        record.publish_time,
                    )
                    saved += 1
        writer.finish()  # type: ignore[no-untyped-call]
    return saved
