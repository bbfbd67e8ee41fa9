"""The rows of the graph table."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum, auto

from cabin_monitor.core import samples
from cabin_monitor.core.device import Device
from cabin_monitor.core.runner import Runner
from cabin_monitor.core.settings import Settings
from cabin_monitor.core.shedding import Shed
from cabin_monitor.core.stage import Stage
from cabin_monitor.core.stamps import nanoseconds

PERCEPTION, ESTIMATORS, ALERTS = "perception", "estimators", "alerts"  # the processes
IMAGE = "sensor_msgs/msg/Image"
AUDIO = "audio_common_msgs/msg/AudioDataStamped"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"


class Mode(Enum):
    LIVE = auto()
    PLAYBACK = auto()  # The live graph on a bag: no device is opened.
    OFFLINE = auto()


def message_type_of(kind: type) -> str:
    ours = f"cabin_monitor_msgs/msg/{kind.__name__}"
    return COMPRESSED_IMAGE if kind is samples.MaskedImage else ours


@dataclass(frozen=True)
class Topic:
    name: str
    kind: type
    message_type: str | None  # None: it never leaves its process.
    lateness: int = 0

    @classmethod
    def of(cls, name: str, kind: type, lateness_s: float = 0) -> "Topic":
        return cls(name, kind, message_type_of(kind), nanoseconds(lateness_s))


@dataclass(frozen=True, kw_only=True)
class NodeSpec:
    name: str
    process: str
    settings: Settings
    inputs: tuple[Topic, ...] = ()
    outputs: tuple[Topic, ...] = ()

    def topic_of(self, sample: samples.Sample) -> Topic:
        return next(topic for topic in self.outputs if isinstance(sample, topic.kind))

    def named(self, outputs: Iterable[samples.Sample]) -> list[tuple[str, samples.Sample]]:
        return [(self.topic_of(output).name, output) for output in outputs]


@dataclass(frozen=True, kw_only=True)
class StageSpec(NodeSpec):
    build: Callable[[], Stage]
    tick_period: int | None = None
    gives_way: Shed | None = None  # For a stage on frames: live, it has a thread of its own.
    on_demand: bool = False  # Live, it rests while nobody subscribes to its outputs.

    def runner(self) -> Runner:
        lateness = {topic.name: topic.lateness for topic in self.inputs}
        return Runner(self.build, lateness, self.tick_period)


@dataclass(frozen=True, kw_only=True)
class DeviceSpec(NodeSpec):
    build: Callable[[], Device]


@dataclass(frozen=True, kw_only=True)
class RecorderSpec(NodeSpec):
    """Writes its inputs to disk."""

    raw: bool = False


@dataclass(frozen=True, kw_only=True)
class FoxgloveSpec(NodeSpec):
    """Serves its inputs to Foxglove."""
