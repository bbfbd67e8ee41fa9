"""The one table of stages, topics and processes. It drives both live and offline runs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from cabin_monitor.alerts.stage import AlertStage
from cabin_monitor.core import samples
from cabin_monitor.core.runner import Runner
from cabin_monitor.core.settings import Settings
from cabin_monitor.core.stage import Stage
from cabin_monitor.core.stamps import SECOND, nanoseconds
from cabin_monitor.estimators.windows import WindowStage
from cabin_monitor.graph import topics
from cabin_monitor.graph.rig import Rig
from cabin_monitor.sensors.vehicle_profile import VehicleSettings

IMAGE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"


@dataclass(frozen=True)
class Topic:
    name: str
    kind: type
    message_type: str | None  # None: it never leaves its process.
    lateness: int = 0

    @classmethod
    def of(cls, name: str, kind: type, lateness_s: float = 0) -> "Topic":
        return cls(name, kind, message_type_of(kind), nanoseconds(lateness_s))


def message_type_of(kind: type) -> str:
    ours = f"cabin_monitor_msgs/msg/{kind.__name__}"
    return COMPRESSED_IMAGE if kind is samples.MaskedImage else ours


@dataclass(frozen=True)
class StageSpec:
    name: str
    process: str
    build: Callable[[], Stage]
    settings: Settings
    inputs: tuple[Topic, ...]
    outputs: tuple[Topic, ...]
    tick_period: int | None = None

    def runner(self) -> Runner:
        lateness = {topic.name: topic.lateness for topic in self.inputs}
        return Runner(self.build, lateness, self.tick_period)

    def topic_of(self, sample: samples.Sample) -> Topic:
        return next(topic for topic in self.outputs if isinstance(sample, topic.kind))


def graph_table(rig: Rig, *, offline: bool = False) -> list[StageSpec]:
    """Each stage comes after those that feed it."""
    table = [spec for camera in rig.cameras for spec in _camera_stages(rig, camera, offline)]
    if rig.vehicle:
        table.append(
            StageSpec(
                "vehicle",
                "estimators",
                partial(_vehicle_stage, rig.vehicle),
                rig.vehicle,
                inputs=(Topic.of(rig.vehicle.topic, samples.CanFrame),),
                outputs=(Topic.of(topics.VEHICLE, samples.VehicleState),),
            )
        )
    seats, evidence = rig.seat_sensors(), evidence_topics(rig)
    return [
        *table,
        StageSpec(
            "synchronizer",
            "estimators",
            partial(WindowStage, seats, rig.windows),
            rig.windows,
            inputs=evidence,
            outputs=(Topic.of(topics.WINDOWS, samples.CabinWindow),),
            tick_period=SECOND,
        ),
        StageSpec(
            "alerts",
            "alerts",
            partial(AlertStage, seats, rig.policy),
            rig.policy,
            inputs=evidence,
            outputs=(
                Topic.of(topics.ALERTS, samples.Alert),
                Topic.of(topics.STATE, samples.CabinState),
            ),
            tick_period=SECOND,
        ),
    ]


def evidence_topics(rig: Rig) -> tuple[Topic, ...]:
    """All that alerts follow from. It holds no pixels."""
    late = rig.lateness
    return (
        *([Topic.of(topics.VEHICLE, samples.VehicleState, late.vehicle_s)] if rig.vehicle else []),
        *(
            Topic.of(topics.observation(c), samples.CameraObservation, late.camera_s)
            for c in rig.cameras
        ),
        *(Topic.of(rig.wearable_topic(s), samples.Vitals, late.wearable_s) for s in rig.wearables),
    )


def sensor_topics(rig: Rig) -> list[Topic]:
    """What the graph reads and does not write."""
    inputs = {topic.name: topic for spec in graph_table(rig) for topic in spec.inputs}
    return [inputs[name] for name in rig.input_topics()]


def recorded_topics(rig: Rig) -> list[Topic]:
    """What may leave the car. A camera's own topic is never among them."""
    outputs = [topic for spec in graph_table(rig) for topic in spec.outputs if topic.message_type]
    return list({topic.name: topic for topic in (*evidence_topics(rig), *outputs)}.values())


def _camera_stages(rig: Rig, name: str, offline: bool) -> Iterator[StageSpec]:
    camera = rig.cameras[name]
    compressed = (
        camera.topic.endswith("/compressed") if camera.compressed is None else camera.compressed
    )
    scanned = Topic(topics.scanned(name), samples.ScannedFrame, None)
    yield StageSpec(
        f"face_{topics.token(name)}",
        "perception",
        partial(_face_stage, rig, name),
        rig.face,
        inputs=(Topic(camera.topic, samples.Frame, COMPRESSED_IMAGE if compressed else IMAGE),),
        outputs=(Topic.of(topics.observation(name), samples.CameraObservation), scanned),
    )
    yield StageSpec(
        f"anonymizer_{topics.token(name)}",
        "perception",
        partial(_mask_stage, rig, name, offline),
        rig.masks,
        inputs=(scanned,),
        outputs=(Topic.of(topics.masked(name), samples.MaskedImage),),
    )


# These import late, so that a process loads only the libraries of its own stages.


def _face_stage(rig: Rig, name: str) -> Stage:
    from cabin_monitor.vision.models import ensure_models
    from cabin_monitor.vision.stage import FaceStage

    camera, driver_left = rig.cameras[name], rig.driver_side == "left"
    seats = rig.seats_of(name)
    return FaceStage(name, camera, seats, rig.face, ensure_models(), driver_left=driver_left)


def _mask_stage(rig: Rig, name: str, offline: bool) -> Stage:
    from cabin_monitor.privacy.masks import MaskStage

    return MaskStage(name, rig.masks, offline=offline)


def _vehicle_stage(settings: VehicleSettings) -> Stage:
    from cabin_monitor.sensors.can_decoder import VehicleStage

    return VehicleStage(settings)
