"""Reads CAN logs in the formats of python-can."""

from collections.abc import Collection, Iterator
from pathlib import Path

import can

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.samples import CanFrame

FrameId = tuple[int, bool]  # The id, and whether it is extended.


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
    except NotImplementedError as error:
        raise InputError(f"{path} needs asammdf: in a clone, pip install '.[mf4]'") from error
    except Exception as error:  # python-can's parsers have no error type of their own.
        raise InputError(f"{path}: cannot read CAN frame {count + 1}: {error}") from error


def stamp_of(message: can.Message) -> int:
    # Whole microseconds: a float of Unix seconds holds nothing finer.
    return round(message.timestamp * 1e6) * 1000


def read_frames(
    path: Path, ids: Collection[FrameId], speed_id: FrameId, channel: str | None
) -> Iterator[CanFrame]:
    """The data frames with one of `ids`; by default, of the one channel that carries the speed.

    On another bus, the same id is another message.
    """
    heard = (str(one.channel) for one in read_messages(path) if _id_of(one) == speed_id)
    chosen = next((name for name in heard if channel in {None, name}), None)
    if chosen is None:
        place = f" on channel {channel}" if channel else ""
        raise InputError(
            f"{path} has no frame with id 0x{speed_id[0]:X}{place}; is the profile right?"
        )
    for message in read_messages(path):
        if (frame_id := _id_of(message)) not in ids:
            continue
        if str(message.channel) == chosen:
            yield CanFrame(
                stamp_of(message),
                message.arbitration_id,
                message.is_extended_id,
                bytes(message.data),
            )
        elif frame_id == speed_id and channel is None:
            raise InputError(
                f"{path}: id 0x{speed_id[0]:X} is on channels {chosen} and {message.channel}; "
                "choose one with --can-channel"
            )


def _id_of(message: can.Message) -> FrameId | None:
    if message.is_error_frame or message.is_remote_frame:
        return None
    return message.arbitration_id, message.is_extended_id
