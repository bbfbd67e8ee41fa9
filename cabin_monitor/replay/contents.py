"""Says what a bag, a CAN log, a vitals file or a video holds, by reading all of it."""

import statistics
from collections import Counter
from pathlib import Path
from typing import Any

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.pulse import is_about_pulse, pulse_bpm, pulse_problem
from cabin_monitor.core.stamps import seconds
from cabin_monitor.replay.bag_reader import Bag, is_bag
from cabin_monitor.sensors.wearables import is_export, read_export

_CAN_LOGS = {".log", ".asc", ".blf", ".trc", ".mf4"}


def describe(path: Path) -> dict[str, Any]:
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if is_export(path):
        return _vitals(path)
    if is_bag(path):
        return _bag(path)
    return _can_log(path) if suffix in _CAN_LOGS else _video(path)


class _Tally:
    def __init__(self) -> None:
        self.count = self._first = self._last = 0

    def add(self, stamp: int) -> None:
        self._first = min(self._first, stamp) if self.count else stamp
        self._last = max(self._last, stamp) if self.count else stamp
        self.count += 1

    def result(self) -> dict[str, Any]:
        duration = seconds(self._last - self._first)
        return {
            "messages": self.count,
            "start_s": seconds(self._first),
            "duration_s": round(duration, 3),
            "rate_hz": round((self.count - 1) / duration, 2) if duration else None,
        }


def _bag(path: Path) -> dict[str, Any]:
    bag = Bag(path)
    whole, tallies = _Tally(), {topic: _Tally() for topic in sorted(bag.types)}
    for message in bag.messages(bag.types):
        whole.add(message.recorded)
        tallies[message.topic].add(message.recorded)
    topics = {name: {"type": bag.types[name], **tally.result()} for name, tally in tallies.items()}
    return {"kind": "bag", **whole.result(), "topics": topics} | (
        {"damage": " ".join(bag.notes)} if bag.notes else {}
    )


def _can_log(path: Path) -> dict[str, Any]:
    from cabin_monitor.sensors.can_log import read_messages, stamp_of

    whole, errors = _Tally(), 0
    ids: dict[str, Counter[int]] = {}
    for message in read_messages(path):
        whole.add(stamp_of(message))
        if message.is_error_frame:
            errors += 1
        else:
            ids.setdefault(str(message.channel), Counter())[message.arbitration_id] += 1
    channels = {
        name: {"messages": seen.total(), "ids": len(seen)} for name, seen in sorted(ids.items())
    }
    return {"kind": "can", **whole.result(), "error_frames": errors, "channels": channels}


def _vitals(path: Path) -> dict[str, Any]:
    (packets, messages, signals), whole = read_export(path, None), _Tally()
    for packet in packets:
        whole.add(packet.stamp)
    pulses = [pulse_bpm(packet) for packet in packets if not pulse_problem(packet, packet.seat)]
    statistic = {"min": min, "median": statistics.median, "max": max} if pulses else {}
    return {
        "kind": "vitals",
        **whole.result(),
        "messages": messages,
        "signals": {name: {"messages": count} for name, count in signals.items()},
        "rr_intervals": sum(len(packet.rr_ms) for packet in packets),
        "unusable": sum(map(is_about_pulse, packets)) - len(pulses),
        **{f"{name}_bpm": round(of(pulses), 1) for name, of in statistic.items()},  # type: ignore[operator]
    }


def _video(path: Path) -> dict[str, Any]:
    from cabin_monitor.sensors.video import VideoFile

    video, whole, corrupt = VideoFile(path), _Tally(), 0
    for frame in video.frames():
        whole.add(frame.stamp)
        corrupt += frame.pixels is None
    width, height = video.size
    return {
        "kind": "video",
        **whole.result(),
        "corrupt": corrupt,
        "codec": video.codec,
        "width": width,
        "height": height,
    }
