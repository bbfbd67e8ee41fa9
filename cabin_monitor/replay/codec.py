"""The one converter between samples and ROS messages, for bags and for rclpy alike."""

import dataclasses
import math
import struct
from collections.abc import Callable, Mapping
from enum import Enum
from functools import cache
from typing import Any, get_args, get_type_hints

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from cabin_monitor.core.resources import shipped
from cabin_monitor.core.samples import CanFrame, Frame, Sample, Sound, ThermalFrame
from cabin_monitor.core.stamps import SECOND
from cabin_monitor.graph.specs import AUDIO, IMAGE, message_type_of

OUR_PACKAGE = "cabin_monitor_msgs"
_TIME, _HEADER = "builtin_interfaces/msg/Time", "std_msgs/msg/Header"
_DURATION = "builtin_interfaces/msg/Duration"
# ros2_socketcan's frames, for bags that hold no definitions.
_SOCKETCAN = {
    "can_msgs/msg/Frame": "std_msgs/Header header\nuint32 id\nbool is_rtr\nbool is_extended\n"
    "bool is_error\nuint8 dlc\nuint8[8] data",
    "ros2_socketcan_msgs/msg/FdFrame": "std_msgs/Header header\nuint32 id\nbool is_extended\n"
    "bool is_error\nuint8 len\nuint8[<=64] data",
}
CAN_TYPES = (message_type_of(CanFrame), *_SOCKETCAN)
_DAMAGE = (SerdeError, struct.error, ValueError, IndexError, AssertionError)
_AUDIO = {
    "audio_common_msgs/msg/AudioData": "uint8[] data",
    AUDIO: "std_msgs/Header header\naudio_common_msgs/AudioData audio",
}
_VIDEO = {
    "foxglove_msgs/msg/CompressedVideo": "builtin_interfaces/Time timestamp\nstring frame_id\n"
    "uint8[] data\nstring format",
    "ffmpeg_image_transport_msgs/msg/FFMPEGPacket": "std_msgs/Header header\nint32 width\n"
    "int32 height\nstring encoding\nuint64 pts\nuint8 flags\nbool is_bigendian\nuint8[] data",
}
VIDEO_TYPES = tuple(_VIDEO)
AUDIO_TYPES = tuple(_AUDIO)
HEADLESS_TYPES = {"audio_common_msgs/msg/AudioData"}
_ABSENT: Any = object()

Convert = Callable[[Any], Any]


class DamagedMessageError(Exception):
    pass


def header_stamp(data: bytes) -> int:
    """Reads the stamp of a message that begins with a header, and nothing more of it."""
    try:
        sec, nanosec = struct.unpack_from("<iI" if data[1] & 1 else ">iI", data, 4)
    except (struct.error, IndexError):
        return 0
    return int(sec * SECOND + nanosec)


class Codec:
    """Fields pair up by name.

    One that an older recording lacks takes the sample's default; one that a sample lacks is zero.
    """

    def __init__(self, recorded_definitions: Mapping[str, str] | None = None) -> None:
        types: dict[str, Any] = {}
        for path in sorted(shipped("msg/msg").glob("*.msg")):
            types |= get_types_from_msg(path.read_text("utf-8"), f"{OUR_PACKAGE}/msg/{path.stem}")
        for name, text in {
            **_SOCKETCAN,
            **_AUDIO,
            **_VIDEO,
            **(recorded_definitions or {}),
        }.items():
            types |= get_types_from_msg(text, name)
        self.store = get_typestore(Stores.ROS2_JAZZY)
        self.store.register({name: t for name, t in types.items() if name not in self.store.types})
        self._writer = cache(self._make_writer)
        self._reader = cache(self._make_reader)

    def definition(self, message_type: str) -> bytes:
        return self.store.generate_msgdef(message_type, ros_version=2)[0].encode()

    def encode(self, sample: Sample, message_type: str) -> bytes:
        return bytes(self.store.serialize_cdr(self._writer(message_type)(sample), message_type))

    def decode(self, data: bytes, message_type: str, kind: type) -> Sample:
        """An image that does not decode is still a frame, with no pixels."""
        try:
            message = self._deserialize(data, message_type)
            if message_type in _SOCKETCAN:
                return _socketcan_frame(header_stamp(data), message)
            if kind is Sound:
                return Sound(header_stamp(data), bytes(getattr(message, "audio", message).data))
            if kind not in {Frame, ThermalFrame}:
                sample: Sample = self._reader(message_type, kind)(message)
                return sample
        except _DAMAGE as error:
            if kind is Frame:
                return Frame(header_stamp(data), None)
            raise DamagedMessageError(str(error)) from error
        from cabin_monitor.sensors import images  # OpenCV, only where there are images.

        if kind is ThermalFrame:
            return ThermalFrame(header_stamp(data), images.decode_thermal(message))
        decode = images.decode_raw if message_type == IMAGE else images.decode_compressed
        return Frame(header_stamp(data), decode(message))

    def deserialize(self, data: bytes, message_type: str) -> Any:
        """The message as rosbags has it."""
        try:
            return self._deserialize(data, message_type)
        except _DAMAGE as error:
            raise DamagedMessageError(str(error)) from error

    def _deserialize(self, data: bytes, message_type: str) -> Any:
        # Not deserialize_cdr: it refuses the spare bytes that rclpy leaves after an empty array.
        if data[:2] not in (b"\0\0", b"\0\1"):
            raise ValueError("not CDR")
        definition = self.store.get_msgdef(message_type)
        read = definition.deserialize_cdr_le if data[1] else definition.deserialize_cdr_be
        message, end = read(memoryview(data)[4:], 0, definition.cls, self.store)
        if end > len(data) - 4:
            raise ValueError("the message is cut short")
        return message

    def _make_writer(self, message_type: str) -> Convert:
        make: Any = self.store.types[message_type]
        if message_type in {_TIME, _DURATION}:
            return lambda stamp: make(*divmod(0 if stamp is _ABSENT else stamp, SECOND))
        if message_type == _HEADER:
            time = self._writer(_TIME)
            return lambda one: make(time(getattr(one, "stamp", 0)), getattr(one, "frame_id", ""))
        fields = [(name, self._field_writer(shape)) for name, shape in self._fields(message_type)]
        return lambda sample: make(
            *[
                write(sample if name == "header" else getattr(sample, name, _ABSENT))
                for name, write in fields
            ]
        )

    def _field_writer(self, shape: Any) -> Convert:
        node, detail = shape
        if node == Nodetype.NAME:
            return self._writer(detail)
        if node == Nodetype.BASE:
            zero = "" if detail[0] == "string" else 0
            return lambda value: math.nan if value is None else zero if value is _ABSENT else value
        element, _ = detail
        if element == (Nodetype.BASE, ("uint8", 0)):
            return lambda data: np.frombuffer(b"" if data is _ABSENT else data, np.uint8)
        if element == (Nodetype.BASE, ("float64", 0)):
            return lambda values: np.array(() if values is _ABSENT else values, np.float64)
        write = self._field_writer(element)
        return lambda items: [] if items is _ABSENT else [write(item) for item in items]

    def _make_reader(self, message_type: str, kind: type) -> Convert:
        if message_type == _TIME:
            return lambda time: time.sec * SECOND + time.nanosec
        hints, shapes = get_type_hints(kind), dict(self._fields(message_type))
        fields = [
            (field.name, field.name, self._field_reader(shapes[field.name], hints[field.name]))
            for field in dataclasses.fields(kind)
            if field.name in shapes
        ]
        if "header" in shapes:
            time = self._reader(_TIME, int)
            fields.append(("stamp", "header", lambda header: time(header.stamp)))
            if "frame_id" in hints:
                fields.append(("frame_id", "header", lambda header: header.frame_id))
        return lambda message: kind(
            **{ours: read(getattr(message, its)) for ours, its, read in fields}
        )

    def _field_reader(self, shape: Any, hint: Any) -> Convert:
        node, detail = shape
        if node == Nodetype.NAME:
            return self._reader(detail, hint)
        if hint is bytes:
            return bytes
        if node != Nodetype.BASE:
            read = self._field_reader(detail[0], get_args(hint)[0])
            return lambda items: tuple([read(item) for item in items])
        if type(None) in get_args(hint):
            return _none_for_nan
        convert: Convert = hint if hint is float or issubclass(hint, Enum) else _unchanged
        return convert

    def _fields(self, message_type: str) -> list[tuple[str, Any]]:
        return list(self.store.fielddefs[message_type][1])


def _unchanged(value: Any) -> Any:
    return value


def _socketcan_frame(stamp: int, message: Any) -> CanFrame:
    """Error and remote frames carry no signals, so they come out empty."""
    length = message.dlc if hasattr(message, "dlc") else message.len
    empty = message.is_error or getattr(message, "is_rtr", False)
    return CanFrame(
        stamp, message.id, message.is_extended, b"" if empty else bytes(message.data[:length])
    )


def _none_for_nan(value: float) -> float | None:
    return value if math.isfinite(value) else None
