"""The message that says how a recording was made."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cabin_monitor import __version__
from cabin_monitor.core.errors import InputError
from cabin_monitor.core.samples import DRIVER, DriveInfo
from cabin_monitor.core.settings import validated
from cabin_monitor.estimators.bundle import BLINKS, RHYTHM, digest
from cabin_monitor.graph import topics
from cabin_monitor.graph.bundles import fingerprints
from cabin_monitor.graph.hands import hands_bundle
from cabin_monitor.graph.rig import Rig, load_rig
from cabin_monitor.replay.bag_reader import Bag, is_bag
from cabin_monitor.replay.codec import DamagedMessageError
from cabin_monitor.vision.models import APERTURES, MODELS

FORMAT_VERSION = 1


def model_hashes(rig: Rig) -> tuple[str, ...]:
    """Also refuses a bundle that is damaged or does not fit the rig."""
    faces = [f"{model.file_name}:{model.sha256}" for model in MODELS]
    faces.append(f"apertures.onnx:{digest(APERTURES.read_bytes())}")
    faces += [f"hands.card.json:{one.fingerprint}" for one in [hands_bundle(rig)] if one]
    return (*(faces if rig.cameras or rig.hands.views else ()), *estimator_hashes(rig))


def estimator_hashes(rig: Rig) -> list[str]:
    """Their names hold a slash, and those of the models that read pixels do not."""
    rhythm = [f"rhythm/model.onnx:{digest(RHYTHM.read_bytes())}"] if rig.wearables else []
    blinks = [f"blinks/model.onnx:{digest(BLINKS.read_bytes())}"] if rig.camera_of(DRIVER) else []
    return [*rhythm, *blinks, *fingerprints(rig)]


def drive_info(rig: Rig, start: int, hashes: Sequence[str], notes: Sequence[str]) -> DriveInfo:
    return DriveInfo(
        start, FORMAT_VERSION, __version__, rig.model_dump_json(), tuple(hashes), tuple(notes)
    )


def rig_of(name: str) -> Rig:
    """From a rig file, a shipped rig's name, or one of our recordings."""
    if not (Path(name).exists() and is_bag(Path(name))):
        return load_rig(name)
    if (info := read_info(Bag(Path(name)))) is None:
        raise InputError(f"{name} is not one of our recordings, so it needs a rig file")
    return validated(Rig, json.loads(info.rig_json), name)


def read_info(bag: Bag) -> DriveInfo | None:
    """None for a bag that we did not write."""
    for topic, _, data in bag.messages([topics.DRIVE]):
        try:
            info: Any = bag.codec.decode(data, bag.types[topic], DriveInfo)
        except DamagedMessageError as error:
            raise InputError(f"{bag.path}: {topic} is damaged") from error
        assert isinstance(info, DriveInfo)
        if info.format_version > FORMAT_VERSION:
            raise InputError(f"{bag.path} needs cabin_monitor {info.software_version} or later")
        return info
    return None
