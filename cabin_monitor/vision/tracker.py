"""Follows one face per seat from frame to frame."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from cabin_monitor.core.geometry import Box
from cabin_monitor.core.pixels import Pixels
from cabin_monitor.core.samples import DRIVER
from cabin_monitor.core.stamps import SECOND
from cabin_monitor.vision.detector import Detection, FaceDetector
from cabin_monitor.vision.mesh import Mesh, MeshFitter
from cabin_monitor.vision.network import Crop
from cabin_monitor.vision.scanner import Scanner, Sought
from cabin_monitor.vision.seat_map import Seating
from cabin_monitor.vision.stillness import Stillness

_LIKELY_A_FACE = 0.5  # The detector's score that starts a track.
_STARTS_AT, _HOLDS_AT, _SURE_AT = 2.0, -2.0, 8.0  # The mesh's presence.
_SETTLED = 0.03  # A fit that moved further, in face sizes, was made on a poor crop.
_UNCONFIRMED_FOR = SECOND // 2
_SEARCH_WINDOW = 3.5  # face sizes around a lost driver
_TAKES_OVER_AT = 1.5  # times the size of the face that has the seat
_SOUGHT_FOR = SECOND  # A lost driver is sought for good.
_STRAYS_FOR = 5 * SECOND


@dataclass
class Track:
    mesh: Mesh  # The last one that fitted.
    seen: int
    confirmed: int
    at_home: int
    stillness: Stillness
    following: bool = True
    searched: int = 0


class Tracker:
    def __init__(
        self, detector: FaceDetector, fitter: MeshFitter, seats: Seating, still_for: int = 0
    ) -> None:
        self.tracks: dict[str, Track] = {}
        self._seats, self._still_for = seats, still_for
        self._fitter = fitter
        self._scanner = Scanner(detector)

    def update(
        self,
        stamp: int,
        image: Pixels,
        due: Iterable[str],
        hints: Iterable[Detection] = (),
        sought: Sought | None = None,
    ) -> list[Detection]:
        """Refits the `due` seats' faces and looks for new ones. Returns all that may be faces."""
        detections = self._scanner.scan(stamp, image, sought)
        for seat in due:
            if track := self.tracks.get(seat):
                detections += self._follow(seat, track, stamp, image)
        self._drop_doubles(image)
        for detection in (*sorted(detections, key=lambda found: -found.box.size), *hints):
            if detection.score >= _LIKELY_A_FACE and not self._is_followed(detection.box):
                mesh = self._fitter.fit_detection(image, detection)
                if mesh.presence >= _STARTS_AT and not self._is_followed(mesh.box):
                    self._seat(mesh, stamp, image)
        return detections

    def _follow(self, seat: str, track: Track, stamp: int, image: Pixels) -> list[Detection]:
        resting = not track.following and stamp - track.searched < self._still_for / 4
        if resting or track.stillness.holds(stamp, image):
            return []
        track.stillness.forget()
        last, nearby = track.mesh, []
        mesh = self._fitter.fit(image, last.crop) if track.following else None
        if mesh and mesh.presence >= _SURE_AT:
            track.confirmed = stamp
        elif (seat == DRIVER or track.following or stamp - track.seen < _SOUGHT_FOR) and (
            mesh is None
            or mesh.presence < _HOLDS_AT
            or stamp - track.confirmed > _UNCONFIRMED_FOR / 2
        ):
            track.searched = stamp
            # A weak mesh can cling to the back of a head, so the detector must agree with it.
            nearby = self._scanner.search(
                image, Crop(*last.box.centre, last.box.size * _SEARCH_WINDOW)
            )
            same = next((found for found in nearby if found.box.is_like(last.box)), None)
            if same and same.score >= _LIKELY_A_FACE:
                track.confirmed = stamp
                if mesh is None or mesh.presence < _HOLDS_AT:
                    mesh = self._fitter.fit_detection(image, same)
        track.following = False
        if mesh and mesh.presence >= _HOLDS_AT and stamp - track.confirmed <= _UNCONFIRMED_FOR:
            if self._seat_of(mesh, image) == seat:
                track.at_home = stamp
            # Leaning over does not change one's seat; staying there does.
            if stamp - track.at_home <= _STRAYS_FOR:
                track.mesh, track.seen, track.following = mesh, stamp, True
                if (
                    track.confirmed == stamp
                    and math.dist(mesh.box.centre, last.box.centre) < _SETTLED * mesh.box.size
                ):
                    track.stillness.looked(stamp, image, [mesh.crop._replace(size=mesh.box.size)])
        return nearby

    def _drop_doubles(self, image: Pixels) -> None:
        """Where two tracks have slid onto one face, the seat that the face is in keeps it."""
        followed = {seat: track for seat, track in self.tracks.items() if track.following}
        for seat, track in followed.items():
            for other in followed.values():
                box, other_box = track.mesh.box, other.mesh.box
                double = other is not track and other.following and box.is_like(other_box)
                if double and self._seat_of(track.mesh, image) != seat:
                    track.following = False
                    track.stillness.forget()

    def _seat(self, mesh: Mesh, stamp: int, image: Pixels) -> None:
        seat = self._seat_of(mesh, image)
        if seat is None:
            return
        holder = self.tracks.get(seat)
        if holder and holder.following and mesh.box.size < holder.mesh.box.size * _TAKES_OVER_AT:
            return
        self.tracks[seat] = Track(
            mesh, seen=stamp, confirmed=stamp, at_home=stamp, stillness=Stillness(self._still_for)
        )

    def _seat_of(self, mesh: Mesh, image: Pixels) -> str | None:
        driver = self.tracks.get(DRIVER)
        return self._seats.seat_of(
            fraction_of(mesh, image), fraction_of(driver.mesh, image) if driver else None
        )

    def _is_followed(self, box: Box) -> bool:
        return any(t.following and box.is_like(t.mesh.box) for t in self.tracks.values())


def fraction_of(mesh: Mesh, image: Pixels) -> Box:
    """A square of the face's size, which unlike its width survives a turn of the head."""
    height, width = image.shape[:2]
    return Box.around(*mesh.box.centre, mesh.box.size, mesh.box.size).scaled(1 / width, 1 / height)
