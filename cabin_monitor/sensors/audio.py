"""Sound from a microphone or a file. It goes no further than the stage that finds its pitch."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
import numpy as np

from cabin_monitor.core.device import Device, Link
from cabin_monitor.core.errors import InputError
from cabin_monitor.core.samples import Sound
from cabin_monitor.core.stamps import SECOND
from cabin_monitor.sensors.settings import AudioSettings

_CHUNKS_A_SECOND = 4


def has_sound(path: Path) -> bool:
    with _open(path) as container:
        return bool(container.streams.audio)


def read_sound(path: Path, rate_hz: int) -> Iterator[Sound]:
    """Stamped from the file's start."""
    with _open(path) as container:
        if not container.streams.audio:
            raise InputError(f"{path} holds no sound")
        count = 0
        try:
            for data in _chunks(container, rate_hz):
                count += len(data) // 2
                yield Sound(count * SECOND // rate_hz, data)
        except av.FFmpegError as error:
            raise InputError(f"{path}: its sound is damaged: {error.strerror}") from error


class Microphone(Device):
    def __init__(self, settings: AudioSettings) -> None:
        self._settings = settings

    def serve(self, link: Link) -> None:
        with av.open(str(self._settings.device), format=self._settings.driver) as container:
            for data in _chunks(container, self._settings.rate_hz):
                if link.stopping.is_set():
                    return
                link.emit(Sound(link.now(), data))


def _chunks(container: Any, rate_hz: int) -> Iterator[bytes]:
    resampler = av.AudioResampler("s16", "mono", rate_hz, frame_size=rate_hz // _CHUNKS_A_SECOND)
    for frame in container.decode(audio=0):
        frame.pts = None
        yield from (
            one.to_ndarray().astype(np.int16).tobytes() for one in resampler.resample(frame)
        )


def _open(path: Path) -> Any:
    try:
        return av.open(path.absolute())
    except av.FFmpegError as error:
        raise InputError(f"{path} is not a readable sound file: {error.strerror}") from error
