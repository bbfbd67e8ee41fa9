"""Anonymizes a video file, frame for frame, at the same times."""

from collections import deque
from collections.abc import Callable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.pixels import Pixels
from cabin_monitor.core.stamps import SECOND
from cabin_monitor.replay.anonymize.session import Options, Outcome, Session
from cabin_monitor.sensors.video import VideoFile, decoded, frame_of

# No B-frames: they would cost time, and some containers lose the times of reordered frames.
_H264 = "libx264", {"preset": "superfast", "crf": "21", "bf": "0"}
_VP9 = "libvpx-vp9", {"deadline": "realtime", "cpu-used": "8", "crf": "28", "b": "0"}
_FULL_RANGE, _BT601 = 2, 6  # FFmpeg's numbers
CODECS = dict.fromkeys((".mp4", ".m4v", ".mov", ".mkv", ".avi", ".ts", ".mts"), _H264) | {
    ".webm": _VP9,
    ".gif": ("gif", {}),
}


def anonymize_video(
    path: Path, out: Path, name: str, options: Options, progress: Callable[[float], None]
) -> Outcome:
    if out.suffix.lower() not in CODECS:
        raise InputError(f"a video's output must end in one of {', '.join(CODECS)}")
    video, session = VideoFile(path), Session(name, options)
    try:
        with video.open() as source, av.open(out.absolute(), "w") as target:
            writer = _Writer(source, target, out.suffix.lower(), video.rate, options)
            for stamp, pixels, damaged in writer.read(video.size):
                writer.write(session.add(stamp, pixels, damaged=damaged))
                progress(stamp / max(video.duration, SECOND))
            writer.write(session.flush(), last=True)
    except (av.FFmpegError, ValueError) as error:
        raise InputError(f"cannot write {path} as {out.suffix}: {error}") from error
    outcome = session.close()
    if outcome.counts["frames"] == outcome.counts["blanked"]:
        raise InputError(f"{path}: not one frame could be decoded and searched")
    outcome.notes += [f"{name}: {note}" for note in writer.notes]
    return outcome


class _Writer:
    def __init__(
        self, source: Any, target: Any, suffix: str, rate: float, options: Options
    ) -> None:
        self._source, self._target, self._read = source, target, source.streams.video[0]
        self._step = max(round(1 / rate / self._read.time_base), 1)
        codec, settings = CODECS[suffix]
        self._written = target.add_stream(codec, Fraction(rate).limit_denominator(1001), settings)
        self._written.time_base = self._written.codec_context.time_base = self._read.time_base
        sounds = source.streams.audio if options.keep_audio else ()
        self._sounds = {one.index: target.add_stream_from_template(one) for one in sounds}
        if options.keep_metadata:
            target.metadata.update(source.metadata)
        kept = {self._read.index, *self._sounds}
        left = [stream.type for stream in source.streams if stream.index not in kept]
        self.notes = [f"left out its other streams ({', '.join(left)})."] if left else []
        self._times: deque[tuple[int, int]] = deque()
        self._durations: dict[int, int] = {}
        self._held: list[Any] = []  # Sound that came before the size of the picture was known.
        self._converter = VideoReformatter()
        self._colours: dict[str, Any] = {}

    def read(self, size: tuple[int, int]) -> Iterator[tuple[int, Pixels, bool]]:
        """A frame that does not decode still takes its place, as a blank one."""
        converter, shape, last = VideoReformatter(), (size[1], size[0], 3), -self._step
        origin = None
        for picture, packet_time in self._pictures():
            time = packet_time if picture is None or picture.pts is None else picture.pts
            last = last + self._step if time is None else max(time, last + 1)
            self._times.append((last, (picture and picture.duration) or self._step))
            origin = last if origin is None else origin
            stamp = round((last - origin) * self._read.time_base * SECOND)
            pixels = _to_pixels(picture, converter)
            if pixels is not None and picture is not None:
                shape = pixels.shape
                self._colours = self._colours or _colours_of(picture)
            yield stamp, np.zeros(shape, np.uint8) if pixels is None else pixels, pixels is None

    def write(self, frames: list[Pixels], *, last: bool = False) -> None:
        stream, codec = self._written, self._written.codec_context
        for pixels in frames:
            if not codec.is_open:
                self._set_up(pixels)
            frame = self._converter.reformat(
                _to_picture(pixels, codec.pix_fmt),
                codec.width,
                codec.height,
                codec.pix_fmt,
                threads=1,
            )
            time, duration = self._times.popleft()
            frame.pts, frame.time_base, self._durations[time] = time, self._read.time_base, duration
            self._mux(stream.encode(frame))
        if last and codec.is_open:
            self._mux(stream.encode())

    def _set_up(self, pixels: Pixels) -> None:
        codec, read = self._written.codec_context, self._read
        codec.height, codec.width = pixels.shape[:2]
        odd = codec.height % 2 or codec.width % 2
        codec.pix_fmt = "rgb8" if codec.name == "gif" else "yuv444p" if odd else "yuv420p"
        if aspect := read.sample_aspect_ratio:
            turned = codec.width != read.codec_context.width
            codec.sample_aspect_ratio = 1 / aspect if turned else aspect
        for name, tag in self._colours.items():
            setattr(codec, name, tag)

    def _mux(self, packets: list[Any]) -> None:
        for packet in packets:
            packet.duration = self._durations.pop(packet.pts, self._step)
        self._target.mux([*packets, *self._held])
        self._held.clear()

    def _pictures(self) -> Iterator[tuple[av.VideoFrame | None, int | None]]:
        self._read.codec_context.thread_type = "NONE"  # Slices would hide damaged frames.
        packets, time = self._source.demux(), None
        while True:
            try:
                packet = next(packets, None)
            except av.FFmpegError:
                self.notes.append("it breaks off before its end.")
                return
            if packet is None:
                return
            if packet.stream is self._read:
                time = packet.pts
                yield from (
                    (picture, None if picture is None else time) for picture in decoded(packet)
                )
            elif packet.stream.index in self._sounds and packet.dts is not None:
                packet.stream = self._sounds[packet.stream.index]
                self._held.append(packet)


def _to_pixels(picture: av.VideoFrame | None, converter: VideoReformatter) -> Pixels | None:
    """By OpenCV where it can, whose way there and back is exact; FFmpeg's darkens the picture."""
    if picture is None or picture.is_corrupt or not _is_plain(picture):
        return frame_of(picture, 0, converter).pixels
    pixels = cv2.cvtColor(picture.to_ndarray(), cv2.COLOR_YUV2BGR_I420)
    return np.ascontiguousarray(np.rot90(pixels, round(picture.rotation / 90)))


def _to_picture(pixels: Pixels, wanted: str) -> av.VideoFrame:
    if wanted == "yuv420p" and not (len(pixels) % 2 or pixels.shape[1] % 2):
        planes: Pixels = cv2.cvtColor(pixels, cv2.COLOR_BGR2YUV_I420)
        return av.VideoFrame.from_numpy_buffer(planes, wanted)
    return av.VideoFrame.from_numpy_buffer(pixels, "bgr24")


def _colours_of(picture: Any) -> dict[str, int]:
    """The tags that still hold: the matrix only if the pixels never left it."""
    kept = ["color_primaries", "color_trc", *(["colorspace"] if _is_plain(picture) else ())]
    return {"colorspace": _BT601} | {name: getattr(picture, name) for name in kept}


def _is_plain(picture: Any) -> bool:
    even = not (picture.width % 2 or picture.height % 2)
    return even and picture.format.name == "yuv420p" and picture.color_range != _FULL_RANGE
