"""A raw drive's embeddings of video, thermal images and voice."""

from pathlib import Path

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.files import signature
from cabin_monitor.core.pixels import Array
from cabin_monitor.core.samples import Glimpse
from cabin_monitor.graph.fatigue import glimpse_nodes
from cabin_monitor.replay.drive import open_path
from cabin_monitor.replay.offline import samples_on
from cabin_monitor.training.cache import cached


def read_glimpses(rig: str | None, backbone: Path, cache: Path, path: Path) -> list[Glimpse]:
    """Stamped from the drive's start. Each frame is embedded once, even across a kill."""
    drive = open_path(path, rig, with_sound=True)

    def embedded() -> dict[str, Array]:
        nodes = list(glimpse_nodes(drive.rig, backbone.read_bytes))
        stream = samples_on(drive, {spec.outputs[0].name for spec in nodes}, nodes)
        found = (one for _, one in stream if isinstance(one, Glimpse))
        return {f"{one.modality} {one.stamp - drive.start}": one.values for one in found}

    key = f"{signature(path)} {drive.rig.model_dump_json()} {backbone.name}"
    if not (arrays := cached(cache, key, embedded)):
        raise InputError(
            f"{path} shows no driver's face and has no thermal camera or sound; "
            "fatigue trains on raw drives, not on masked recordings"
        )
    glimpses = [Glimpse(int(name.split()[1]), name.split()[0], one) for name, one in arrays.items()]
    return sorted(glimpses, key=lambda one: one.stamp)
