"""The rig's hand views, and the rows of the graph table that watch them."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from cabin_monitor.core import samples
from cabin_monitor.core.errors import InputError
from cabin_monitor.core.shedding import Shed
from cabin_monitor.core.stage import Stage
from cabin_monitor.core.stamps import nanoseconds
from cabin_monitor.estimators.bundle import BACKBONE, BundleOf
from cabin_monitor.estimators.hands import HandsCard, HandsStage
from cabin_monitor.graph import builders, topics
from cabin_monitor.graph.rig import Rig
from cabin_monitor.graph.specs import (
    COMPRESSED_IMAGE,
    IMAGE,
    PERCEPTION,
    DeviceSpec,
    Mode,
    NodeSpec,
    StageSpec,
    Topic,
)

HANDS = Topic.of(topics.HANDS, samples.Hands, 0.3)
_LOOK_LATENESS_S = 0.2
Backbone = Callable[[], bytes | None]


def hand_nodes(rig: Rig, mode: Mode) -> Iterator[NodeSpec]:
    settings = rig.hands
    looking = list(view_nodes(rig, mode, partial(_backbone, rig)))
    if settings.near_face and (camera := rig.camera_of(settings.seat)):
        scanned = Topic(topics.scanned(camera), samples.ScannedFrame, None)
        looking.append(_looking(rig, samples.NEAR_FACE, scanned, partial(_near_face, rig, camera)))
    yield from looking
    if inputs := tuple(spec.outputs[0] for spec in looking if isinstance(spec, StageSpec)):
        yield StageSpec(
            name="hands",
            process=PERCEPTION,
            settings=settings,
            inputs=inputs,
            outputs=(HANDS,),
            build=lambda: HandsStage(
                settings.seat, settings.views, settings.fusion, hands_bundle(rig)
            ),
            tick_period=_period(rig),
        )


def view_nodes(rig: Rig, mode: Mode, backbone: Backbone) -> Iterator[NodeSpec]:
    """Their images are in no viewer or masked recording, so they need no masks."""
    for name, view in rig.hands.views.items():
        if view.camera:
            frames = Topic(topics.scanned(view.camera), samples.ScannedFrame, None)
        else:
            topic = view_topic(rig, name)
            own = view.device is not None and mode is Mode.LIVE
            frames = Topic(
                topic,
                samples.Frame,
                None if own else COMPRESSED_IMAGE if topic.endswith("/compressed") else IMAGE,
            )
            if view.device and own:
                build = partial(builders.camera_device, view.device)
                yield DeviceSpec(
                    name=f"camera_hands_{topics.token(name)}",
                    process=PERCEPTION,
                    settings=view.device,
                    outputs=(frames,),
                    build=build,
                )
        yield _looking(rig, name, frames, partial(_view, rig, name, backbone))


def view_topic(rig: Rig, name: str) -> str:
    return rig.hands.views[name].topic or topics.image(f"hands_{name}")


def hands_bundle(rig: Rig) -> BundleOf[HandsCard] | None:
    if rig.hands.bundle is None:
        return None
    bundle = open_hands_bundle(rig.hands.bundle)
    if not set(bundle.card.views) & set(rig.hands.views):
        raise InputError(
            f"{bundle.folder} does not fit the rig: it needs a hand view named "
            + " or ".join(bundle.card.views)
        )
    return bundle


def open_hands_bundle(folder: Path) -> BundleOf[HandsCard]:
    return BundleOf(folder, HandsCard)


def _looking(rig: Rig, name: str, frames: Topic, build: Callable[[], Stage]) -> StageSpec:
    token = topics.token(name)
    output = Topic(f"{topics.HANDS}/{token}", samples.HandLook, None, nanoseconds(_LOOK_LATENESS_S))
    return StageSpec(
        name=f"hands_{token}",
        process=PERCEPTION,
        settings=rig.hands,
        inputs=(frames,),
        outputs=(output,),
        build=build,
        gives_way=Shed.HAND_VIEWS,
    )


def _period(rig: Rig) -> int:
    return nanoseconds(1 / rig.hands.rate_hz)


def _backbone(rig: Rig) -> bytes | None:
    return bundle.read(BACKBONE) if (bundle := hands_bundle(rig)) else None


def _view(rig: Rig, name: str, backbone: Backbone) -> Stage:
    from cabin_monitor.vision.hands.view import HandViewStage
    from cabin_monitor.vision.models import ensure_models

    view = rig.hands.views[name]
    if view.camera:  # Its frames come upright, and it knows where the seat is.
        camera = rig.cameras[view.camera]
        seat = (camera.seats or {}).get(rig.hands.seat)
        head = {"head": seat.region} if seat and view.head == (0, 0, 1, 1) else {}
        view = view.model_copy(update={"rotation_deg": 0, "mirrored": camera.mirrored, **head})
    return HandViewStage(name, view, ensure_models(), _period(rig), backbone())


def _near_face(rig: Rig, camera: str) -> Stage:
    from cabin_monitor.vision.hands.near_face import NearFaceStage
    from cabin_monitor.vision.models import ensure_models

    mirrored = rig.cameras[camera].mirrored
    return NearFaceStage(rig.hands.seat, ensure_models(), _period(rig), mirrored=mirrored)
