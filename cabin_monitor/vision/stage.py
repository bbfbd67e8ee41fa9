"""The face node's logic: one camera's frames in, one observation per frame out."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path

import cv2

from cabin_monitor.core.pixels import Pixels
from cabin_monitor.core.samples import (
    DRIVER,
    CameraHealth,
    CameraObservation,
    FaceObservation,
    Frame,
    Sample,
    ScannedFrame,
    Visibility,
)
from cabin_monitor.core.stage import Stage
from cabin_monitor.core.stamps import SECOND, nanoseconds
from cabin_monitor.vision.detector import Detection
from cabin_monitor.vision.occupant import Occupant
from cabin_monitor.vision.reading import FaceReader
from cabin_monitor.vision.seat_map import DashcamSeatMap, RegionSeatMap, SeatMap
from cabin_monitor.vision.settings import CameraSettings, FaceSettings
from cabin_monitor.vision.tracker import Tracker, fraction_of

_MIN_CONTRAST = 6  # Grey levels between the darkest and the brightest part of a usable frame.
_NEW_PERSON_AFTER = 30 * SECOND
_RATE_TOLERANCE = 0.8  # A 30 Hz camera's jitter must not halve a 30 Hz rate.
_LOST_HEAD_ROAMS = 1.5
_log = logging.getLogger(__name__)


class FaceStage(Stage):
    def __init__(
        self,
        name: str,
        camera: CameraSettings,
        seats: Sequence[str],
        settings: FaceSettings,
        models: Path,
        *,
        driver_left: bool,
    ) -> None:
        self._name, self._mirrored, self._settings = name, camera.mirrored, settings
        self._map: SeatMap = (
            DashcamSeatMap(driver_left=driver_left, mirrored=camera.mirrored)
            if camera.seats is None
            else RegionSeatMap(camera.seats)
        )
        self._periods = {
            seat: nanoseconds(
                _RATE_TOLERANCE / (settings.driver_hz if seat == DRIVER else settings.passenger_hz)
            )
            for seat in self._map.zones
        }
        self._reported = seats
        self._tracker = Tracker(models, self._map)
        self._reader = FaceReader(models)
        self._measured: dict[str, int] = {}
        self._occupants: dict[str, tuple[Occupant, int]] = {}
        self._has_failed = False

    def receive(self, source: str, sample: Frame) -> Iterable[Sample]:
        stamp, image = sample.stamp, sample.pixels
        if image is None:
            return (CameraObservation(stamp, self._name, CameraHealth.CORRUPT, ()),)
        health = CameraHealth.DARK
        try:
            if _shows_something(image):
                return self._perceive(stamp, image)
        except Exception:  # Whatever went wrong, the frame must be blanked and reported.
            if not self._has_failed:
                _log.exception("face perception failed on camera %s", self._name)
            health, self._has_failed = CameraHealth.FAILED, True
        return CameraObservation(stamp, self._name, health, ()), ScannedFrame(stamp, image, None)

    def _perceive(self, stamp: int, image: Pixels) -> Iterable[Sample]:
        due = [
            seat
            for seat, period in self._periods.items()
            if seat not in self._measured or stamp - self._measured[seat] >= period
        ]
        self._measured.update(dict.fromkeys(due, stamp))
        detections = self._tracker.update(stamp, image, due)
        faces = tuple(self._observe(seat, stamp, image) for seat in due if seat in self._reported)
        return (
            CameraObservation(stamp, self._name, CameraHealth.OK, faces),
            self._scanned(stamp, image, detections),
        )

    def _observe(self, seat: str, stamp: int, image: Pixels) -> FaceObservation:
        track = self._tracker.tracks.get(seat)
        occupant, last_seen = self._occupants.get(seat, (None, stamp))
        if track is None or not track.following:
            if occupant:
                return occupant.lost(stamp)
            return FaceObservation(seat, Visibility.UNSEEN, unobservable_cause="no face seen yet")
        if occupant is None or stamp - last_seen > _NEW_PERSON_AFTER:
            forward = self._map.forward(seat, fraction_of(track.mesh, image))
            occupant = Occupant(seat, forward, self._settings, mirrored=self._mirrored)
        self._occupants[seat] = (occupant, stamp)
        return occupant.observe(stamp, self._reader.read(image, track.mesh))

    def _scanned(self, stamp: int, image: Pixels, detections: Sequence[Detection]) -> ScannedFrame:
        """Every face found, and every place where a seat's face could be hiding."""
        if not self._tracker.tracks:
            # Until it has fitted one face, nothing shows that the detector works on this view.
            return ScannedFrame(stamp, image, None)
        height, width = image.shape[:2]
        faces, zones = [detection.box for detection in detections], []
        for seat, zone in self._map.zones.items():
            track = self._tracker.tracks.get(seat)
            if track:
                faces.append(track.mesh.box.grown(1 if track.following else _LOST_HEAD_ROAMS))
            if track is None or not track.following:
                zones.append(zone.scaled(width, height))
        return ScannedFrame(stamp, image, tuple(faces), tuple(zones))


def _shows_something(image: Pixels) -> bool:
    sparse = cv2.resize(image, (128, 72), interpolation=cv2.INTER_NEAREST)
    # Averaged, so that sensor noise is no contrast.
    coarse = cv2.resize(
        cv2.cvtColor(sparse, cv2.COLOR_BGR2GRAY), (16, 9), interpolation=cv2.INTER_AREA
    )
    return int(coarse.max()) - int(coarse.min()) >= _MIN_CONTRAST
