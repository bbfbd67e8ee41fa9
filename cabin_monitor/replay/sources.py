"""Each input file as a stream of samples, and all of them on one clock."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.samples import Frame, Sample
from cabin_monitor.core.stamps import SECOND, nanoseconds, seconds
from cabin_monitor.graph.specs import IMAGE, Topic
from cabin_monitor.replay.bag_reader import Bag
from cabin_monitor.replay.codec import VIDEO_TYPES, DamagedMessageError
from cabin_monitor.sensors.settings import AudioSettings
from cabin_monitor.sensors.vehicle_profile import VehicleSettings
from cabin_monitor.sensors.wearables import read_export

Stream = Iterator[tuple[str, Sample]]

_UNIX_TIMES_FROM = 1_000_000_000 * SECOND
_ROS_TIME_ENDS = 2**31 * SECOND
_COUNTS_FROM_THE_START = 600 * SECOND  # Times that begin below this are seconds into the drive.
_SLACK = 5 * SECOND


@dataclass
class Source:
    path: Path
    first: int
    last: Callable[[], int]  # It may have to read the whole file.
    read: Callable[[], Stream]
    damaged: Counter[str] = field(default_factory=Counter)
    shift: int = 0

    def stream(self) -> Stream:
        for topic, sample in self.read():
            yield topic, _restamped(sample, sample.stamp + self.shift)


def bag_source(bag: Bag, topics: Sequence[Topic]) -> Source:
    kinds = {topic.name: topic.kind for topic in topics}

    def read() -> Stream:
        decoders = {
            name: _stream_decoder(bag, name) for name, kind in kinds.items() if kind is Frame
        }
        for stamp, (topic, _, data) in bag.stamped(kinds):
            try:
                if decoder := decoders.get(topic):
                    found = decoder.frames(
                        stamp, bytes(bag.codec.deserialize(data, bag.types[topic]).data)
                    )
                else:
                    found = [
                        _restamped(bag.codec.decode(data, bag.types[topic], kinds[topic]), stamp)
                    ]
            except DamagedMessageError:
                source.damaged[topic] += 1
            else:
                yield from ((topic, sample) for sample in found)
        for topic, decoder in decoders.items():
            yield from ((topic, frame) for frame in (decoder.frames(0, None) if decoder else ()))

    first = (
        bag.start(kinds)
        if kinds
        else min((one.recorded for one in islice(bag.messages(bag.types), 1)), default=0)
    )
    source = Source(bag.path, first, lambda: bag.last_recorded, read)
    return source


def _stream_decoder(bag: Bag, topic: str) -> Any:
    """None for a topic whose images each stand alone."""
    from cabin_monitor.sensors.video import StreamDecoder, codec_named

    kind = bag.types[topic]
    for *_, data in islice(bag.messages([topic]), 0 if kind == IMAGE else 10):
        with suppress(DamagedMessageError):
            message = bag.codec.deserialize(data, kind)
            name = getattr(message, "format", None) or getattr(message, "encoding", "")
            if (codec := codec_named(name)) is None and kind in VIDEO_TYPES:
                raise InputError(
                    f"{bag.path}: {topic} is '{name}', and only H.264 and H.265 are read"
                )
            return codec and StreamDecoder(codec)
    return None


def video_source(path: Path, topic: str) -> Source:
    from cabin_monitor.sensors.video import VideoFile

    video = VideoFile(path)
    return Source(path, 0, lambda: video.duration, lambda: ((topic, f) for f in video.frames()))


def sound_source(path: Path, settings: AudioSettings) -> Source:
    from cabin_monitor.sensors.audio import read_sound

    def read() -> Stream:
        return ((settings.topic, sound) for sound in read_sound(path, settings.rate_hz))

    return Source(
        path, 0, cache(lambda: max((sound.stamp for _, sound in read()), default=0)), read
    )


def can_source(path: Path, vehicle: VehicleSettings, channel: str | None) -> Source:
    from cabin_monitor.sensors.can_decoder import SignalDecoder
    from cabin_monitor.sensors.can_log import read_frames

    decoder = SignalDecoder(vehicle)

    def read() -> Stream:
        return (
            (vehicle.topic, frame)
            for frame in read_frames(path, decoder.ids, decoder.speed_id, channel)
        )

    last = cache(lambda: max(frame.stamp for _, frame in read()))
    return Source(path, _origin(next(read())[1].stamp), last, read)


def vitals_source(path: Path, seat: str, topic: str) -> Source:
    if not (packets := read_export(path, seat).packets):
        raise InputError(f"{path} holds no pulse, breath or skin signal")
    if packets[-1].stamp >= _ROS_TIME_ENDS:
        raise InputError(f"{path}: its times run past 2038, where ROS stamps end; check the unit")
    first = _origin(packets[0].stamp)
    return Source(path, first, lambda: packets[-1].stamp, lambda: ((topic, p) for p in packets))


def align(sources: Sequence[Source], offsets_s: Mapping[Path, float]) -> list[str]:
    """A file with an offset begins that long after the first input, whatever its own clock says."""
    offset_of = {path.resolve(): nanoseconds(offset_s) for path, offset_s in offsets_s.items()}
    if unknown := offset_of.keys() - {source.path.resolve() for source in sources}:
        raise InputError(f"--offset names {unknown.pop()}, which is none of the inputs")
    others = [source for source in sources if source.path.resolve() not in offset_of]
    if not others:
        raise InputError("--offset counts from the first input, so one input must go without")
    notes = _align_by_clocks(others)
    first = others[0]
    for source in (source for source in sources if source not in others):
        offset = offset_of[source.path.resolve()]
        source.shift = first.first + first.shift + offset - source.first
        end, length = offset + source.last() - source.first, first.last() - first.first
        if offset > length or end < 0:
            raise InputError(
                f"with its offset, {source.path} ({seconds(offset):.1f} to {seconds(end):.1f} s) "
                f"does not overlap {first.path} (0 to {seconds(length):.1f} s)"
            )
    early = min(0, *(source.first + source.shift for source in sources))
    for source in sources:  # No stamp may be negative.
        source.shift -= early
    return notes


def _align_by_clocks(sources: Sequence[Source]) -> list[str]:
    """Sets each source's shift, and returns what had to be assumed.

    Sources whose times overlap share a clock. Those on other clocks start with the first source.
    """
    clocks: list[list[Source]] = []
    for source in sorted(sources, key=lambda one: one.first):
        if clocks and _overlaps(source, clocks[-1]):
            clocks[-1].append(source)
        elif clocks and clocks[-1][0].first >= _UNIX_TIMES_FROM:
            raise InputError(
                f"{_described(clocks[-1][0])} and {_described(source)} do not overlap; "
                "if they are of one drive on two clocks, give --offset"
            )
        else:
            clocks.append([source])
    reference = next(clock for clock in clocks if any(one is sources[0] for one in clock))
    start = max(reference[0].first, 0)
    notes = []
    for clock in clocks:
        for source in clock:
            source.shift = start - clock[0].first
        if clock is not reference:
            names = clock[0].path.name, reference[0].path.name
            assumed = "they are taken to start together, unless --offset says otherwise"
            notes.append(f"{names[0]} shares no clock with {names[1]}, so {assumed}.")
    return notes


def merged(sources: Sequence[Source]) -> Stream:
    return heapq.merge(*(source.stream() for source in sources), key=lambda item: item[1].stamp)


def _overlaps(source: Source, earlier: Sequence[Source]) -> bool:
    if (source.first >= _UNIX_TIMES_FROM) != (earlier[0].first >= _UNIX_TIMES_FROM):
        return False
    return any(source.first <= one.first + _SLACK or source.first <= one.last() for one in earlier)


def _origin(first: int) -> int:
    return 0 if 0 <= first < _COUNTS_FROM_THE_START else first


def _restamped(sample: Any, stamp: int) -> Sample:
    moved: Sample = sample if sample.stamp == stamp else replace(sample, stamp=stamp)
    return moved


def _described(source: Source) -> str:
    first, last = (datetime.fromtimestamp(seconds(t), UTC) for t in (source.first, source.last()))
    return f"{source.path} ({first:%F %T} to {last:%F %T} UTC)"
