"""The rows that only draw. Their process is started on request, and monitoring never needs it."""

from collections.abc import Iterator
from functools import partial

from cabin_monitor.core import samples
from cabin_monitor.graph import builders, topics
from cabin_monitor.graph.rig import Rig
from cabin_monitor.graph.specs import FoxgloveSpec, NodeSpec, StageSpec, Topic
from cabin_monitor.graph.table import (
    observation_topic,
    pan_state_topic,
    recorded_topics,
    state_topic,
)
from cabin_monitor.viewing import scene

VIEWERS = "viewers"
FOXGLOVE = "foxglove"


def viewer_table(rig: Rig) -> list[NodeSpec]:
    """The Foxglove server is last. It is in no process: it runs only where it is named."""
    drawing = list(_drawing(rig))
    served = (*recorded_topics(rig), *(topic for spec in drawing for topic in spec.outputs))
    return [
        *drawing,
        FoxgloveSpec(name=FOXGLOVE, process=FOXGLOVE, settings=rig.viewers, inputs=served),
    ]


def _drawing(rig: Rig) -> Iterator[NodeSpec]:
    panning = {name: camera.pan.view_deg for name, camera in rig.cameras.items() if camera.pan}
    frames = {name: topics.token(name) for name in rig.cameras}
    cameras = [
        scene.CameraPlace(name, frames[name], c.position_m, panning.get(name))
        for name, c in rig.cameras.items()
    ]
    places = scene.seat_places(rig.seats, rig.viewers, driver_left=rig.driver_side == "left")
    yield StageSpec(
        name="scene",
        process=VIEWERS,
        settings=rig.viewers,
        inputs=(
            state_topic(rig),
            *(observation_topic(rig, name) for name in rig.cameras),
            *map(pan_state_topic, panning),
            *(topic for topic in recorded_topics(rig) if topic.kind is samples.Hands),
        ),
        outputs=(
            Topic(topics.MARKERS, scene.Markers, "visualization_msgs/msg/MarkerArray"),
            Topic(topics.TRANSFORMS, scene.Transforms, "tf2_msgs/msg/TFMessage"),
        ),
        build=partial(scene.SceneStage, places, cameras),
        tick_period=scene.PERIOD,
    )
    for name in rig.cameras:
        yield StageSpec(
            name=f"annotator_{topics.token(name)}",
            process=VIEWERS,
            settings=rig.viewers,
            inputs=(
                Topic.of(topics.masked(name), samples.MaskedImage),
                observation_topic(rig, name),
                state_topic(rig),
            ),
            outputs=(Topic.of(topics.annotated(name), samples.MaskedImage),),
            build=partial(builders.annotation_stage, name),
        )
