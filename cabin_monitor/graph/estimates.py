"""The rows of the graph table that make learned estimates."""

from collections.abc import Iterator
from functools import partial

from cabin_monitor.core import samples
from cabin_monitor.core.samples import Kind
from cabin_monitor.estimators import breathing
from cabin_monitor.graph import builders, topics
from cabin_monitor.graph.bundles import folders
from cabin_monitor.graph.rig import Rig
from cabin_monitor.graph.specs import ESTIMATORS, StageSpec, Topic

WINDOWS = Topic.of(topics.WINDOWS, samples.CabinWindow)
_LATENESS_S = 0.5


def estimate_nodes(rig: Rig, vitals: tuple[Topic, ...]) -> Iterator[StageSpec]:
    if vitals:
        yield StageSpec(
            name="rhythm",
            process=ESTIMATORS,
            settings=rig.lateness,
            inputs=vitals,
            outputs=(estimate_topic(topics.RHYTHM),),
            build=partial(builders.rhythm_stage, rig),
            tick_period=breathing.PERIOD,
        )
    if folders(rig, Kind.STRESS):
        yield StageSpec(
            name="stress",
            process=ESTIMATORS,
            settings=rig.stress,
            inputs=(WINDOWS,),
            outputs=(estimate_topic(topics.STRESS),),
            build=partial(builders.stress_stage, rig),
        )
    for seat in folders(rig, Kind.ABNORMAL):
        features = Topic.of(topics.features(seat), samples.SeatFeatures)
        yield StageSpec(
            name=f"reconstruction_{topics.token(seat)}",
            process=ESTIMATORS,
            settings=rig.abnormal,
            inputs=(WINDOWS,),
            outputs=(features,),
            build=partial(builders.reconstruction_stage, rig, seat),
        )
        yield StageSpec(
            name=f"classifier_{topics.token(seat)}",
            process=ESTIMATORS,
            settings=rig.abnormal,
            inputs=(features,),
            outputs=(estimate_topic(topics.abnormal(seat)),),
            build=partial(builders.classifier_stage, rig, seat),
        )


def estimate_topic(name: str) -> Topic:
    return Topic.of(name, samples.Estimate, _LATENESS_S)
