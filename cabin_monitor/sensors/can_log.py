"""Reads CAN logs in the formats of python-can."""

from collections.abc import Collection, Iterator
from pathlib import Path

import can

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.samples import CanFrame


def read_messages(path: Path) -> Iterator[can.Message]:
    count = 0
    try:
        # With relative stamps, an ASC file's header date is never read in this machine's zone.
        with can.LogReader(path, relative_timestamp=True) as reader:
            for message in reader:
                count += 1
                yield message
    except FileNotFoundError:
        raise
    except Exception as error:  # python-can's parsers have no error type of their own.
        raise InputError(f"{path}: cannot read CAN frame {count + 1}: {error}") from error


def stamp_of(message: can.Message) -> int:
    # Whole microseconds: a float of Unix seconds holds nothing finer.
    return round(message.timestamp * 1e6) * 1000


def read_frames(
    path: Path, ids: Collection[tuple[int, bool]], channel: str | None
) -> Iterator[CanFrame]:
    """The data frames with one of `ids`. Without a `channel`, each id must keep to one."""
    channel_of: dict[int, str] = {}
    for message in read_messages(path):
        wanted = (message.arbitration_id, message.is_extended_id) in ids
        if not wanted or message.is_error_frame or message.is_remote_frame:
            continue
        heard_on = str(message.channel)
        if channel not in {None, heard_on}:
            continue
        if (first := channel_of.setdefault(message.arbitration_id, heard_on)) != heard_on:
            raise InputError(
                f"{path}: id 0x{message.arbitration_id:X} is on channels {first} and {heard_on}; "
                "choose one with --can-channel"
            )
        data = bytes(message.data)
        yield CanFrame(stamp_of(message), message.arbitration_id, message.is_extended_id, data)
    if not channel_of:
        names = " or ".join(f"0x{frame_id:X}" for frame_id, _ in sorted(ids))
        place = f" on channel {channel}" if channel else ""
        raise InputError(f"{path} has no frame with id {names}{place}; is the profile right?")
