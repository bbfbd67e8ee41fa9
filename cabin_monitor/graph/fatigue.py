"""The rows of the graph table that estimate the driver's fatigue."""

from collections.abc import Callable, Iterator
from functools import partial

from cabin_monitor.core import samples
from cabin_monitor.core.samples import DRIVER, Kind
from cabin_monitor.core.stamps import SECOND
from cabin_monitor.estimators.bundle import BACKBONE
from cabin_monitor.graph import builders, topics
from cabin_monitor.graph.bundles import open_bundles
from cabin_monitor.graph.estimates import estimate_topic
from cabin_monitor.graph.rig import Rig
from cabin_monitor.graph.specs import (
    AUDIO,
    ESTIMATORS,
    IMAGE,
    PERCEPTION,
    DeviceSpec,
    Mode,
    NodeSpec,
    StageSpec,
    Topic,
)

_GLIMPSE_LATENESS = SECOND


def fatigue_nodes(rig: Rig, mode: Mode, evidence: tuple[Topic, ...]) -> Iterator[NodeSpec]:
    settings, camera = rig.fatigue, rig.camera_of(DRIVER)
    node = partial(
        StageSpec,
        name="fatigue",
        settings=settings,
        outputs=(estimate_topic(topics.FATIGUE),),
        tick_period=settings.hop_s * SECOND,
    )
    trained = settings.bundle not in {"shipped", None}
    if rig.audio and rig.audio.device and mode is Mode.LIVE and (trained or rig.records_raw):
        yield DeviceSpec(
            name="microphone",
            process=PERCEPTION,
            settings=rig.audio,
            outputs=(sound_topic(rig, mode),),
            build=partial(builders.microphone, rig.audio),
        )
    if settings.bundle == "shipped" and camera:
        wanted = {topics.observation(camera), topics.VEHICLE}
        inputs = tuple(topic for topic in evidence if topic.name in wanted)
        yield node(
            process=ESTIMATORS, inputs=inputs, build=partial(builders.fatigue_signs, settings)
        )
    elif trained:
        glimpsing = list(
            glimpse_nodes(rig, lambda: open_bundles(rig, Kind.FATIGUE)[DRIVER].read(BACKBONE), mode)
        )
        yield from glimpsing
        if inputs := tuple(spec.outputs[0] for spec in glimpsing):
            yield node(
                process=PERCEPTION, inputs=inputs, build=partial(builders.fatigue_fusion, rig)
            )


def sound_topic(rig: Rig, mode: Mode) -> Topic:
    assert rig.audio
    own = rig.audio.device and mode is Mode.LIVE
    return Topic(rig.audio.topic, samples.Sound, None if own else AUDIO)


def glimpse_nodes(
    rig: Rig, backbone: Callable[[], bytes], mode: Mode = Mode.OFFLINE
) -> Iterator[StageSpec]:
    """What they make identifies the driver, so it stays within the process."""
    rows = []
    if camera := rig.camera_of(DRIVER):
        scanned = Topic(topics.scanned(camera), samples.ScannedFrame, None)
        rows.append(("video", scanned, partial(builders.glimpses, backbone, None)))
    if rig.thermal:
        frames = Topic(rig.thermal.topic, samples.ThermalFrame, IMAGE)
        rows.append(("thermal", frames, partial(builders.glimpses, backbone, rig.thermal)))
    if rig.audio:
        rows.append(("voice", sound_topic(rig, mode), partial(builders.pitch, rig.audio)))
    for name, source, build in rows:
        yield StageSpec(
            name=f"fatigue_{name}",
            process=PERCEPTION,
            settings=rig.fatigue,
            inputs=(source,),
            outputs=(Topic(f"{topics.FATIGUE}/{name}", samples.Glimpse, None, _GLIMPSE_LATENESS),),
            build=build,
        )
