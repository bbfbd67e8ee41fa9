"""Anonymizes a bag: its image topics change, and every other message is copied as it is."""

import re
import shutil
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.pixels import Pixels
from cabin_monitor.core.samples import Frame
from cabin_monitor.core.stamps import SECOND
from cabin_monitor.graph.specs import COMPRESSED_IMAGE, IMAGE
from cabin_monitor.replay.anonymize.session import Options, Outcome, Session
from cabin_monitor.replay.bag_reader import BAG_FILES, Bag, Message
from cabin_monitor.replay.codec import DamagedMessageError
from cabin_monitor.sensors.images import with_pixels

_PICTURE_TYPE = re.compile(
    r"/\w*(Image|Video|H26[45]|FFMPEG|Jpeg|Stream)(?!Annot|Marker)\w*$|theora", re.IGNORECASE
)
_PICTURE_FIELD = re.compile(
    r"^\s*\S*(Image|Video)(\[[^\]]*\])?\s|::(Compressed)?Image\b", re.MULTILINE
)
_PICTURE_FILE = re.compile(rb"\xff\xd8\xff[\xdb\xe0\xe1]|\x89PNG\r\n")
_PLAIN_MESSAGE_BYTES = 20_000  # A larger one of an unknown type could be a picture.
_WAITS_AT_MOST = 5 * SECOND
_NO_HASH = "RIHS01_" + "0" * 64


@dataclass
class _Entry:
    message: Message
    data: bytes | None  # None until its frame is anonymized
    before: Pixels | None = None


def anonymize_bag(
    path: Path, out: Path, name: str, options: Options, progress: Callable[[float], None]
) -> Outcome:
    bag, outcome = Bag(path), Outcome()
    if out.suffix == ".bag":
        raise InputError("the output is a ROS 2 bag: name a folder, or a file that ends in .mcap")
    outcome.notes += bag.notes
    dropped = _undecodable(bag)
    if dropped and not options.drop_undecodable:
        topic, why = next(iter(dropped.items()))
        raise InputError(
            f"{path}: {topic} cannot be anonymized ({why}); --drop-undecodable leaves it out"
        )
    if not options.keep_audio:
        dropped |= {
            topic: "it is sound" for topic, kind in bag.types.items() if "audio" in kind.lower()
        }
    outcome.notes += [f"{name}: left out {topic}: {why}." for topic, why in dropped.items()]
    outcome.notes += [
        f"{name}: {topic} tells where the vehicle was, and is kept."
        for topic in bag.topics_of("sensor_msgs/msg/NavSatFix", "gps_msgs/msg/GPSFix")
    ]
    cameras = [topic for topic in bag.topics_of(IMAGE, COMPRESSED_IMAGE) if topic not in dropped]
    sessions = {topic: Session(f"{name} {topic}", options) for topic in cameras}
    folder = out.with_name(f"{out.name}.folder") if out.suffix in BAG_FILES else out
    writer = Writer(folder, version=8, storage_plugin=_storage(path, out))
    if writer.storage_plugin is StoragePlugin.MCAP:
        writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
    with writer:
        _Copier(bag, writer, sessions, [t for t in bag.types if t not in dropped]).run(progress)
    if folder != out:
        next(folder.glob(f"*{out.suffix}")).rename(out)
        shutil.rmtree(folder)
    for session in sessions.values():
        outcome.merge(session.close())
    return outcome


class _Copier:
    """Messages queue behind a frame that is still waiting, so that their order is kept."""

    def __init__(
        self, bag: Bag, writer: Writer, sessions: dict[str, Session], kept: list[str]
    ) -> None:
        self._bag, self._writer, self._sessions = bag, writer, sessions
        self._connections = {topic: self._connect(topic) for topic in kept}
        self._queue: deque[_Entry] = deque()
        self._waiting: dict[str, deque[_Entry]] = {topic: deque() for topic in sessions}
        self._shapes: dict[str, tuple[int, ...]] = {}

    def run(self, progress: Callable[[float], None]) -> None:
        first = None
        for message in self._bag.messages(self._connections):
            topic, recorded, data = message
            first = recorded if first is None else first
            self._queue.append(entry := _Entry(message, None if topic in self._sessions else data))
            if topic in self._sessions:
                self._anonymize(entry)
                progress((recorded - first) / max(self._bag.last_recorded - first, 1))
            self._write_out(recorded - _WAITS_AT_MOST)
        self._write_out(2**63)

    def _anonymize(self, entry: _Entry) -> None:
        topic, recorded, data = entry.message
        try:
            frame: Any = self._bag.codec.decode(data, self._bag.types[topic], Frame)
        except InputError as error:  # The topic has changed its encoding on the way.
            raise InputError(f"{self._bag.path}: {topic} cannot be anonymized ({error})") from error
        pixels = entry.before = frame.pixels
        if pixels is None:
            pixels = np.zeros(self._shapes.get(topic, (16, 16, 3)), np.uint8)
        self._shapes[topic] = pixels.shape
        self._waiting[topic].append(entry)
        self._take(topic, self._sessions[topic].add(recorded, pixels, damaged=frame.pixels is None))

    def _take(self, topic: str, frames: list[Pixels]) -> None:
        codec, kind = self._bag.codec, self._bag.types[topic]
        for after in frames:
            entry = self._waiting[topic].popleft()
            try:
                message = codec.deserialize(entry.message.data, kind)
            except DamagedMessageError:  # Even its header is lost. It is counted, and left empty.
                entry.data = codec.encode(Frame(entry.message.recorded, None), kind)
            else:
                changed = replace(message, **with_pixels(message, entry.before, after))
                entry.data = bytes(codec.store.serialize_cdr(changed, kind))

    def _write_out(self, overdue: int) -> None:
        while self._queue:
            topic, recorded, _ = (entry := self._queue[0]).message
            if entry.data is None and recorded < overdue:
                self._take(topic, self._sessions[topic].flush())
            if entry.data is None:
                return
            self._writer.write(
                self._connections[topic], recorded, self._queue.popleft().data or b""
            )

    def _connect(self, topic: str) -> Any:
        stored, store = self._bag.connections[topic], self._bag.codec.store
        kind, definition, digest = stored.msgtype, stored.msgdef.data, stored.digest
        if kind in store.types and not definition:  # Humble stored no definitions.
            definition, digest = (
                store.generate_msgdef(kind, ros_version=2)[0],
                store.hash_rihs01(kind),
            )
        return self._writer.add_connection(
            stored.topic,
            kind,
            msgdef=definition,
            rihs01=digest or _NO_HASH,
            offered_qos_profiles=getattr(stored.ext, "offered_qos_profiles", ()),
        )


def _undecodable(bag: Bag) -> dict[str, str]:
    """The topics that may show a face where we cannot look, each with the reason."""
    found = {}
    for topic, kind in bag.types.items():
        definition = bag.connections[topic].msgdef.data
        first = next(bag.messages([topic]), None)
        if first is None:
            continue
        if kind in {IMAGE, COMPRESSED_IMAGE}:
            if problem := _image_problem(bag, first):
                found[topic] = problem
        elif _PICTURE_TYPE.search(kind) or _PICTURE_FIELD.search(definition):
            found[topic] = f"{kind} holds pictures in a form that is not supported"
        elif _PICTURE_FILE.search(first.data[:512]):
            found[topic] = "it holds JPEG or PNG files"
        elif kind.endswith("/PointCloud2") and b"rgb" in first.data[:512]:
            found[topic] = "its points have colours"
        elif (
            not definition
            and kind not in bag.codec.store.types
            and len(first.data) > _PLAIN_MESSAGE_BYTES
        ):
            found[topic] = (
                f"the bag does not define {kind}, and its messages are large enough for pictures"
            )
    return found


def _image_problem(bag: Bag, first: Message) -> str:
    kind = bag.types[first.topic]
    try:
        if getattr(bag.codec.deserialize(first.data, kind), "encoding", "") in {"16UC1", "32FC1"}:
            return "no face can be found in a depth image"
    except DamagedMessageError:
        pass
    try:
        for number, (*_, data) in enumerate(bag.messages([first.topic])):
            frame: Any = bag.codec.decode(data, kind, Frame)
            if frame.pixels is not None:
                return ""
            if number > 100:
                break
    except InputError as error:
        return str(error)
    return "its images do not decode"


def _storage(path: Path, out: Path) -> StoragePlugin:
    like = out if out.suffix in BAG_FILES else next(path.glob("*.db3*"), path)
    return StoragePlugin.SQLITE3 if ".db3" in like.suffixes else StoragePlugin.MCAP
