"""Proposes seat regions, forward directions, pan angles and hand zones from a short drive."""

from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import cv2
import yaml

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.geometry import Box
from cabin_monitor.core.jpeg import decompress
from cabin_monitor.core.samples import DRIVER, CameraObservation, Hands, MaskedImage, Status
from cabin_monitor.core.settings import validated
from cabin_monitor.graph import topics
from cabin_monitor.graph.rig import Camera, Rig
from cabin_monitor.replay.drive import Drive
from cabin_monitor.replay.hand_zones import HandZones
from cabin_monitor.replay.labels import Labels
from cabin_monitor.replay.offline import scheduler_for
from cabin_monitor.replay.sources import merged
from cabin_monitor.viewing.annotations import draw_label, face_box

_LEAST_SIGHTINGS = 5
_ROOM_TO_MOVE = 2.2  # face sizes


class Sighting(NamedTuple):
    box: Box
    yaw_deg: float
    pitch_deg: float
    pan_deg: float | None


def calibrate(drive: Drive, out: Path, labels: Labels | None = None) -> list[str]:
    """Writes `rig.yaml` and a masked picture per view; returns a line per seat."""
    if out.exists() and any(out.iterdir()):
        raise InputError(f"{out} is not empty; give another --out")
    hands = HandZones(drive)
    sightings, pictures = _watch(drive, hands)
    content, lines = drive.rig.model_dump(mode="json", exclude_defaults=True), []
    drawings: dict[str, Any] = {}
    for name, camera in drive.rig.cameras.items():
        found = {
            seat: seen for seat, seen in sightings[name].items() if len(seen) >= _LEAST_SIGHTINGS
        }
        if camera.seats is None and len(found) == 1 and DRIVER not in found:
            found = {DRIVER: found.popitem()[1]}  # A camera that sees one person is the driver's.
        views = content["cameras"][name].get("seats") or {}
        for seat, seen in found.items():
            views[seat] = _proposal(camera, seen)
            lines.append(f"{name}: {seat} {views[seat]}")
            stop = camera.pan_angles.get(seat)
            if jpeg := pictures.get((name, stop)):
                stem = topics.token(name if stop is None else f"{name}_{seat}")
                pixels = drawings.setdefault(stem, decompress(jpeg))
                draw_label(pixels, _region(seen), [seat], Status.NORMAL)
        lines += [
            f"{name}: nobody seen in {seat}"
            for seat in drive.rig.seats_of(name)
            if seat not in found
        ]
        content["cameras"][name]["seats"] = views or None
        if camera.frozen_after_s is None:  # Right for a video file, and wrong in the car.
            del content["cameras"][name]["frozen_after_s"]
    for name, zones in hands.proposals(labels).items():
        view = content["hands"]["views"][name]
        view["zones"] = view.get("zones", {}) | {zone: list(box) for zone, box in zones.items()}
        lines.append(f"hand view {name}: {view['zones'] if zones else 'no hand seen'}")
        if zones:
            drawings[f"hands_{topics.token(name)}"] = hands.picture(name, zones)
    if not drawings:
        raise InputError("no face was followed for long enough; record people looking ahead")
    _write(out, content, drawings)
    return lines


def _write(out: Path, content: dict[str, Any], drawings: dict[str, Any]) -> None:
    validated(Rig, content, "the proposed rig")
    out.mkdir(parents=True, exist_ok=True)
    text = yaml.safe_dump(
        {"version": 1} | content, sort_keys=False, default_flow_style=None, allow_unicode=True
    )
    (out / "rig.yaml").write_text(text, "utf-8")
    for stem, pixels in drawings.items():
        (out / f"{stem}.png").write_bytes(cv2.imencode(".png", pixels)[1].tobytes())


def _watch(
    drive: Drive, hands: HandZones
) -> tuple[dict[str, dict[str, list[Sighting]]], dict[tuple[str, float | None], bytes]]:
    """Per camera and seat, every sighting; per camera and stop, the last picture with a face."""
    sightings: dict[str, dict[str, list[Sighting]]] = defaultdict(lambda: defaultdict(list))
    stop_of: dict[tuple[str, int], float | None] = {}
    pictures = {}
    for _, sample in scheduler_for(drive).run(
        hands.keeping_frames(merged(drive.sources)), drive.start
    ):
        if isinstance(sample, CameraObservation):
            camera = drive.rig.cameras[sample.camera]
            for face in sample.faces:
                if box := face_box(face):
                    yaw = (face.forward_yaw_deg or 0) + (face.head_yaw_deg or 0) * (
                        -1 if camera.mirrored else 1
                    )
                    pitch = (face.forward_pitch_deg or 0) + (face.head_pitch_deg or 0)
                    sightings[sample.camera][face.seat].append(
                        Sighting(box, yaw, pitch, sample.pan_deg)
                    )
                    stop_of[sample.camera, sample.stamp] = camera.pan_angles.get(face.seat)
        elif isinstance(sample, Hands):
            hands.add(sample)
        elif isinstance(sample, MaskedImage) and (sample.frame_id, sample.stamp) in stop_of:
            pictures[sample.frame_id, stop_of.pop((sample.frame_id, sample.stamp))] = sample.data
    return sightings, pictures


def _region(seen: list[Sighting]) -> Box:
    usual = Box(*(median(edges) for edges in zip(*(one.box for one in seen), strict=True)))
    return Box(*(round(min(max(edge, 0), 1), 2) for edge in usual.grown(_ROOM_TO_MOVE)))


def _proposal(camera: Camera, seen: list[Sighting]) -> dict[str, Any]:
    proposal: dict[str, Any] = {
        "region": list(_region(seen)),
        "forward_yaw_deg": round(median(one.yaw_deg for one in seen)),
        "forward_pitch_deg": round(median(one.pitch_deg for one in seen)),
    }
    if pan := camera.pan:
        # Turn the camera until the face is in the middle, where the default region is.
        to_left = -1 if camera.mirrored and not pan.is_virtual else 1
        angle = median(
            (one.pan_deg or 0) + to_left * (0.5 - one.box.centre[0]) * pan.view_deg for one in seen
        )
        del proposal["region"]
        proposal["pan_deg"] = round(min(max(angle, pan.limits_deg[0]), pan.limits_deg[1]))
    return proposal
