"""Works out, from the files that a user names, the rig and the samples of one drive."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from cabin_monitor.core import samples
from cabin_monitor.core.errors import InputError
from cabin_monitor.core.settings import validated
from cabin_monitor.estimators.bundle import read_card
from cabin_monitor.graph import topics
from cabin_monitor.graph.bundles import folders
from cabin_monitor.graph.estimates import estimate_topic
from cabin_monitor.graph.rig import (
    CAR_SEATS,
    LEARNED,
    Camera,
    Rig,
    load_policy,
    load_profile,
    load_rig,
)
from cabin_monitor.graph.specs import COMPRESSED_IMAGE, IMAGE, Topic, message_type_of
from cabin_monitor.graph.table import raw_topics, recorded_topics
from cabin_monitor.replay import sources
from cabin_monitor.replay.bag_reader import Bag, is_bag
from cabin_monitor.replay.codec import CAN_TYPES, VIDEO_TYPES
from cabin_monitor.replay.playback import observed_topics, require_topics
from cabin_monitor.replay.provenance import estimator_hashes, model_hashes, read_info
from cabin_monitor.sensors.wearables import is_export

_VIDEO_TOPIC = "/cabin/cameras/cabin/image_raw"


@dataclass(frozen=True)
class DriveFiles:
    """The arguments of `cabin-monitor replay`. Those given replace the rig's own."""

    recording: Path | None = None
    rig: str | Path | Rig | None = None
    policy: Path | None = None
    can: Path | None = None
    vehicle: str | Path | None = None
    dbc: Path | None = None
    can_channel: str | None = None
    vitals: Mapping[str, Path] = field(default_factory=dict)
    driver_side: str | None = None
    bundles: Sequence[Path] = ()
    audio: Path | None = None
    offsets_s: Mapping[Path, float] = field(default_factory=dict)  # added to a file's times


@dataclass(frozen=True)
class Drive:
    rig: Rig
    sources: list[sources.Source]
    supplied: set[str]  # Topics that the files hold; the stages that make them need not run.
    model_hashes: tuple[str, ...]
    notes: list[str]
    bag: Bag | None

    @property
    def start(self) -> int:
        return min(source.first + source.shift for source in self.sources)


def open_drive(files: DriveFiles) -> Drive:
    for path in (files.recording, files.can, files.dbc, files.audio, *files.vitals.values()):
        if path and not path.exists():
            raise InputError(f"{path}: no such file or folder")
    if not (files.recording or files.can or files.vitals or files.audio):
        raise InputError("nothing to replay: name a bag or a video, or give --can or --vitals")
    bag = Bag(files.recording) if files.recording and is_bag(files.recording) else None
    info = read_info(bag) if bag else None
    rig = _rig(files, bag, info)

    found = _file_sources(files, rig, bag)
    streams = list(found.values())
    supplied, kept = set(found), _kept_estimates(rig, own_rig=not files.rig) if info else []
    if bag:
        wanted = [*_recorded(rig, bag, files), *kept] if info else raw_topics(rig)
        wanted = [topic for topic in wanted if topic.name not in found]
        if not info:
            require_topics(bag, wanted)
        streams.insert(0, sources.bag_source(bag, wanted))
        supplied |= {topic.name for topic in wanted}
    notes = [
        *(info.notes if info else _assumptions(rig)),
        *(bag.notes if bag else ()),
        *(
            ["Some estimates cannot be worked out again here, so the recorded ones stand."]
            if kept
            else ()
        ),
        *sources.align(streams, files.offsets_s),
    ]
    hashes = info.model_hashes if info else model_hashes(rig)
    if info and not kept:
        hashes = (*(one for one in hashes if "/" not in one), *estimator_hashes(rig))
    return Drive(rig, streams, supplied, hashes, list(dict.fromkeys(notes)), bag)


def _file_sources(files: DriveFiles, rig: Rig, bag: Bag | None) -> dict[str, sources.Source]:
    """By topic, all but the bag."""
    found: dict[str, sources.Source] = {}
    if files.recording and not bag:
        camera = _only_camera(rig)
        found[camera.topic] = sources.video_source(files.recording, camera.topic)
    if files.can and rig.vehicle:
        found[rig.vehicle.topic] = sources.can_source(files.can, rig.vehicle, files.can_channel)
    if files.audio and rig.audio:
        found[rig.audio.topic] = sources.sound_source(files.audio, rig.audio)
    for seat, path in files.vitals.items():
        topic = rig.wearable_topic(seat)
        found[topic] = sources.vitals_source(path, seat, topic)
    return found


def files_of(path: Path, rig: str | None = None) -> DriveFiles:
    """Of a drive that is one file or folder: a bag, a video, or the driver's vitals."""
    return (
        DriveFiles(rig=rig, vitals={samples.DRIVER: path})
        if is_export(path)
        else DriveFiles(path, rig)
    )


def open_path(path: Path, rig: str | None = None, *, with_sound: bool = False) -> Drive:
    files = files_of(path, rig)
    if with_sound and files.recording and path.is_file() and not is_bag(path):
        from cabin_monitor.sensors.audio import has_sound

        files = replace(files, audio=path if has_sound(path) else None)
    return open_drive(files)


def _kept_estimates(rig: Rig, *, own_rig: bool) -> list[Topic]:
    """A recording replays on a machine that lacks the bundles it was made with."""
    if not own_rig or all(
        path.is_dir() for kind in LEARNED for path in folders(rig, kind).values()
    ):
        # A fatigue bundle reads pixels and sound, which a recording lacks.
        return [estimate_topic(topics.FATIGUE)] if folders(rig, samples.Kind.FATIGUE) else []
    return [topic for topic in recorded_topics(rig) if topic.kind is samples.Estimate]


def _only_camera(rig: Rig) -> Camera:
    if len(rig.cameras) != 1:
        raise InputError(f"a video needs a rig with one camera, and this has {len(rig.cameras)}")
    (camera,) = rig.cameras.values()
    if camera.pan and not camera.pan.is_virtual:
        raise InputError("a video holds no pan angles; replay a bag that has them")
    return camera


def _recorded(rig: Rig, bag: Bag, files: DriveFiles) -> list[Topic]:
    wanted = [t for t in observed_topics(rig) if not (files.can and t.name == topics.VEHICLE)]
    if files.rig:
        require_topics(bag, [topic for topic in wanted if topic.kind is samples.CameraObservation])
    return [Topic.of(topics.DRIVE, samples.DriveInfo), *wanted]


def _rig(files: DriveFiles, bag: Bag | None, info: samples.DriveInfo | None) -> Rig:
    content: dict[str, Any]
    if files.rig:
        content = (files.rig if isinstance(files.rig, Rig) else load_rig(files.rig)).model_dump()
    elif info:
        content = json.loads(info.rig_json)
    else:
        content = _guessed_rig(files, bag)
    if files.driver_side:
        if info and files.driver_side != json.loads(info.rig_json)["driver_side"]:
            raise InputError("a masked recording's seats are fixed; replay the original instead")
        content["driver_side"] = files.driver_side
    if files.policy:
        content["policy"] = load_policy(files.policy)
    for folder in files.bundles:
        _use_bundle(content, folder, masked=info is not None)
    if files.audio:
        content["audio"] = content.get("audio") or {}
    for seat in files.vitals:
        content["wearables"].setdefault(seat, {})
    if files.vehicle or files.dbc or files.can:
        content["vehicle"] = _vehicle(files, content.get("vehicle") or {}, bag)
    return validated(Rig, content, files.rig or "the command's arguments")


def _use_bundle(rig: dict[str, Any], folder: Path, *, masked: bool) -> None:
    kind = read_card(folder).get("kind")
    if masked and kind in {"hands", samples.Kind.FATIGUE}:
        raise InputError(f"{folder} reads images, which a recording lacks; replay the original")
    seats: dict[str, Any] = {} if kind == "hands" else {"seats": {}}
    rig[kind] = rig.get(kind, {}) | {"bundle": folder.absolute(), **seats}


def _vehicle(files: DriveFiles, vehicle: dict[str, Any], bag: Bag | None) -> dict[str, Any]:
    if not vehicle and not files.can:
        can_topics = bag.topics_of(*CAN_TYPES) if bag else []
        if len(can_topics) != 1:
            raise InputError("--vehicle and --dbc need --can LOG, or a bag with one CAN topic")
        vehicle["topic"] = can_topics[0]
    if files.vehicle:
        vehicle["profile"] = load_profile(files.vehicle)
    if files.dbc:
        vehicle["dbc"] = files.dbc
    if "profile" not in vehicle:
        raise InputError(
            "CAN needs a vehicle profile: give --vehicle, or vehicle.profile in the rig"
        )
    return vehicle


def _guessed_rig(files: DriveFiles, bag: Bag | None) -> dict[str, Any]:
    cameras = [_VIDEO_TOPIC] if files.recording else []
    wearables = {}
    if bag:
        cameras = _camera_topics(bag)
        for topic in bag.topics_of(message_type_of(samples.Vitals)):
            for *_, data in bag.messages([topic]):
                first: Any = bag.codec.decode(data, bag.types[topic], samples.Vitals)
                if not first.seat or first.seat in wearables:
                    raise InputError(f"{bag.path}: say in a rig file which seat {topic} belongs to")
                wearables[first.seat] = {"topic": topic}
                break
    # A video file may hold a still picture on purpose.
    still_allowed = {} if bag else {"frozen_after_s": None}
    driven = [samples.DRIVER] if files.vehicle else []
    seats = [*(CAR_SEATS if cameras else driven), *wearables, *files.vitals]
    return {
        "seats": list(dict.fromkeys(seats)) or [samples.DRIVER],
        "cameras": {"cabin": {"topic": cameras[0], **still_allowed}} if cameras else {},
        "wearables": wearables,
    }


def _camera_topics(bag: Bag) -> list[str]:
    found = bag.topics_of(IMAGE, COMPRESSED_IMAGE, *VIDEO_TYPES)
    # image_transport offers one camera under several names.
    cameras = [topic for topic in found if topic.rpartition("/")[0] not in found]
    if len(cameras) > 1:
        raise InputError(f"{bag.path} has several cameras ({', '.join(cameras)}); give --rig")
    return cameras


def _assumptions(rig: Rig) -> list[str]:
    notes = [] if rig.input_topics() else ["It holds no images or vitals, so nothing was watched."]
    for name, camera in rig.cameras.items():
        if camera.seats is None:
            side = "right" if (rig.driver_side == "left") != camera.mirrored else "left"
            notes.append(
                f"Camera {name} is taken to be fixed and to look back from the windscreen, in a "
                f"{rig.driver_side}-hand-drive car: the driver is the large face on the "
                f"image's {side}."
            )
    return notes
