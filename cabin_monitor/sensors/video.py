"""Reads a video file as upright frames stamped from its start."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.pixels import MAX_PIXELS, upright
from cabin_monitor.core.samples import Frame
from cabin_monitor.core.stamps import SECOND

_FALLBACK_RATE = 30


def decoded(packet: Any) -> list[av.VideoFrame | None]:
    try:
        return list(packet.decode())
    except av.FFmpegError:
        return [None]


def frame_of(picture: av.VideoFrame | None, stamp: int, converter: VideoReformatter) -> Frame:
    if picture is None or picture.is_corrupt:
        return Frame(stamp, None)
    pixels = converter.reformat(picture, format="bgr24", threads=1).to_ndarray()
    return Frame(stamp, upright(pixels, -90 * round(picture.rotation / 90)))


class VideoFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        with self.open() as container:
            if not container.streams.video:
                raise InputError(f"{path} holds no video")
            stream = container.streams.video[0]
            self.size = (stream.codec_context.width, stream.codec_context.height)
            if self.size[0] * self.size[1] > MAX_PIXELS:
                raise InputError(f"{path}: its frames have over {MAX_PIXELS:,} pixels")
            self.codec = stream.codec_context.name
            self.rate = float(stream.average_rate or stream.guessed_rate or _FALLBACK_RATE)
            self.duration = (container.duration or 0) * SECOND // av.time_base

    def frames(self) -> Iterator[Frame]:
        period = round(SECOND / self.rate)
        converter = VideoReformatter()  # Kept: setting one up costs more than a conversion.
        origin: int | None = None
        stamp = -period
        for picture in self._pictures():
            if picture is None or picture.pts is None or picture.time_base is None:
                stamp += period if picture else 1  # A lost frame must not pass the next good one.
            else:
                shown = round(picture.pts * picture.time_base * SECOND)
                origin = shown if origin is None else origin
                stamp = shown - origin
            stamp = max(stamp, 0)
            yield frame_of(picture, stamp, converter)

    def _pictures(self) -> Iterator[av.VideoFrame | None]:
        with self.open() as container:
            stream = container.streams.video[0]
            # Slices would switch off the decoder's report of damaged frames.
            stream.codec_context.thread_type = "NONE"
            try:
                for packet in container.demux(stream):
                    yield from decoded(packet)
            except av.FFmpegError:
                yield None  # The file breaks off here.

    def open(self) -> InputContainer:
        try:
            # Absolute, so that FFmpeg cannot take a name such as "http:x.mp4" for an address.
            return av.open(self.path.absolute())
        except av.FFmpegError as error:
            raise InputError(f"{self.path} is not a readable video: {error.strerror}") from error


class StreamDecoder:
    """For a topic of H.264 or H.265, whose messages only decode in their order."""

    def __init__(self, codec: str) -> None:
        self._context: Any = av.CodecContext.create(codec, "r")
        self._context.options, self._context.thread_type = {"max_pixels": str(MAX_PIXELS)}, "NONE"
        self._converter = VideoReformatter()

    def frames(self, stamp: int, data: bytes | None) -> list[Frame]:
        """None ends the stream. Until its first key frame, a stream gives damaged frames."""
        packet = None if data is None else av.Packet(data or b"\0")
        if packet is not None:
            packet.pts = stamp
        try:
            pictures = self._context.decode(packet)
        except av.FFmpegError:
            return [] if data is None else [Frame(stamp, None)]
        return [frame_of(one, one.pts or stamp, self._converter) for one in pictures]


def codec_named(text: str) -> str | None:
    """From a message's format or encoding, such as h264 or hevc_nvenc."""
    if re.search(r"hevc|[hx]\.?265", text, re.IGNORECASE):
        return "hevc"
    return "h264" if re.search(r"[hx]\.?264", text, re.IGNORECASE) else None
