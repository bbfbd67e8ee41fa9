"""Records every sensor as it is, faces and voices included. Only `raw_folder` switches it on."""

from dataclasses import dataclass

from cabin_monitor.core.jpeg import CameraImage
from cabin_monitor.core.samples import Frame, Sample, Sound
from cabin_monitor.graph.rig import RecorderSettings
from cabin_monitor.graph.specs import AUDIO, COMPRESSED_IMAGE, Topic
from cabin_monitor.replay.recorder import Recorder

_JPEG_QUALITY = 92
_OF_OUR_DEVICES = {Frame: COMPRESSED_IMAGE, Sound: AUDIO}


@dataclass(frozen=True)
class _StampedAudio:
    stamp: int
    audio: Sound


class RawRecorder(Recorder):
    """With no rig inside, its drives replay as any raw bag does."""

    def __init__(self, inputs: tuple[Topic, ...], settings: RecorderSettings) -> None:
        types = {topic.name: topic.message_type or _OF_OUR_DEVICES[topic.kind] for topic in inputs}
        super().__init__(settings.model_copy(update={"folder": settings.raw_folder}), types, None)

    def add(self, now: int, topic: str, sample: Sample) -> None:
        if isinstance(sample, Frame):
            image = CameraImage(sample.stamp, "", b"")  # It replays as the damaged frame it was.
            if sample.pixels is not None:
                image = CameraImage.of(sample.stamp, "", sample.pixels, _JPEG_QUALITY)
            sample = image
        elif isinstance(sample, Sound):
            sample = _StampedAudio(sample.stamp, sample)
        super().add(now, topic, sample)
