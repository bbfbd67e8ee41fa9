"""Shows a ROS 1 bag as a ROS 2 one: the same connections, with messages in CDR."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from rosbags.interfaces import Connection, MessageDefinition, MessageDefinitionFormat
from rosbags.rosbag1 import Reader
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

_HEADER = "std_msgs/msg/Header"


class Ros1Reader:
    def __init__(self, path: Path) -> None:
        self._reader = Reader(path)
        self.storage = self

    def __enter__(self) -> "Ros1Reader":
        self._reader.open()
        self.end_time = self._reader.end_time
        # Its own definitions, since some types differ from their namesakes in ROS 2.
        types: dict[str, Any] = {}
        for one in self._reader.connections:
            types |= get_types_from_msg(one.msgdef.data, one.msgtype)
        types[_HEADER] = get_typestore(Stores.ROS2_JAZZY).fielddefs[_HEADER]
        self._store = get_typestore(Stores.EMPTY)
        self._store.register(types)
        self.connections = [self._as_ros2(one) for one in self._reader.connections]
        return self

    def __exit__(self, *_: object) -> None:
        self._reader.close()

    def messages(self, wanted: Sequence[Connection]) -> Iterator[tuple[Connection, int, bytes]]:
        own = [one for one in self._reader.connections if one.id in {other.id for other in wanted}]
        for connection, recorded, data in self._reader.messages(own):
            converted = b""  # Its reader counts this as damaged.
            with suppress(Exception):
                converted = bytes(self._store.ros1_to_cdr(data, connection.msgtype))
            yield connection, recorded, converted

    def _as_ros2(self, one: Connection) -> Connection:
        text = self._store.generate_msgdef(one.msgtype, ros_version=2)[0]
        definition = MessageDefinition(MessageDefinitionFormat.MSG, text)
        return one._replace(msgdef=definition, digest=self._store.hash_rihs01(one.msgtype))
