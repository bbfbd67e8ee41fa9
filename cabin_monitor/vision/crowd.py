"""Frames of any scene in, scanned frames out: what the face stage does for masks, with no seats."""

import itertools
import math
from pathlib import Path

from cabin_monitor.core.geometry import Box
from cabin_monitor.core.pixels import Pixels
from cabin_monitor.core.samples import Head, ScannedFrame
from cabin_monitor.vision.detector import Detection, FaceDetector
from cabin_monitor.vision.occupant import Occupant
from cabin_monitor.vision.scanner import Scanner
from cabin_monitor.vision.search import SURE_FROM, VideoSearch, search_still
from cabin_monitor.vision.settings import FaceSettings
from cabin_monitor.vision.tracker import Tracker, fraction_of
from cabin_monitor.vision.view import Models
from cabin_monitor.vision.yunet import Yunet

_SMALLEST_HEAD_PX, _MOST_PEOPLE = 24, 100
_SECOND_OPINION_FROM = 0.4


class _Places:
    """Stands in for a map of seats: a face is whoever was last seen there, or somebody new."""

    def __init__(self) -> None:
        self.last_seen: dict[str, Box] = {}
        self.followed: set[str] = set()
        self._names = (f"face_{number}" for number in itertools.count(1))

    def seat_of(self, face: Box, driver: Box | None) -> str:
        near = [
            name
            for name, box in self.last_seen.items()
            if box.is_like(face)
            or (name not in self.followed and box.grown(2.5).is_like(face.grown(2.5)))
        ]
        nearest = min(
            near, key=lambda n: math.dist(self.last_seen[n].centre, face.centre), default=""
        )
        return nearest or next(self._names)


class Crowd:
    """With `heads`, it also follows each face's pose and expression, for a swap or for escrow."""

    def __init__(self, folder: Path, *, heads: bool) -> None:
        self._folder, self._yunet = folder, Yunet(folder)
        self._models = Models(folder) if heads else None
        self._detector: FaceDetector | None = None
        self._search = VideoSearch(self._yunet)
        self._start_afresh()

    def scan(self, stamp: int, image: Pixels, *, still: bool = False) -> ScannedFrame:
        found = search_still(self._yunet, image) if still else self._search.search(stamp, image)
        faces = [face.box for face in found.faces]
        if still:
            self._start_afresh()
            self._detector = self._detector or FaceDetector(self._folder)
            others = Scanner(self._detector).scan(stamp, image)
            faces += [face.box for face in others if face.score >= _SECOND_OPINION_FROM]
        heads = tuple(self._heads(stamp, image, found.faces))
        faces += [head.box for head in heads]
        return ScannedFrame(stamp, image, tuple(faces), tuple(found.lost_heads), heads, found.doubt)

    def _start_afresh(self) -> None:
        self._places, models = _Places(), self._models
        self._tracker = Tracker(models.detector, models.fitter, self._places) if models else None
        self._occupants: dict[str, Occupant] = {}

    def _heads(self, stamp: int, image: Pixels, faces: list[Detection]) -> list[Head]:
        if not (self._tracker and self._models):
            return []
        tracks, places, heads = self._tracker.tracks, self._places, []
        hints = [
            one for one in faces if one.score >= SURE_FROM and one.box.size >= _SMALLEST_HEAD_PX
        ]
        self._tracker.update(stamp, image, list(tracks), hints)
        for name in sorted(tracks, key=lambda name: -tracks[name].seen)[_MOST_PEOPLE:]:
            del tracks[name]
            self._occupants.pop(name, None)
        places.last_seen = {name: fraction_of(track.mesh, image) for name, track in tracks.items()}
        places.followed = {name for name, track in tracks.items() if track.following}
        for name in sorted(places.followed):
            mesh = tracks[name].mesh
            if name not in self._occupants:
                self._occupants[name] = Occupant(
                    name, mesh.pose[:2], FaceSettings(), mirrored=False
                )
            reading = self._models.reader.read(image, mesh)
            self._occupants[name].observe(stamp, reading, mesh.box)
            heads.append(self._occupants[name].head(mesh, reading))
        return heads
