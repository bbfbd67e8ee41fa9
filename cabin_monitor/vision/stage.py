"""The face node's logic: one camera's frames in, one observation per frame out."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path

from cabin_monitor.core.pixels import Pixels, upright
from cabin_monitor.core.samples import (
    CameraHealth,
    CameraObservation,
    FaceObservation,
    Frame,
    PanState,
    Sample,
    ScannedFrame,
)
from cabin_monitor.core.stage import Stage
from cabin_monitor.vision.image_health import FreezeWatch, shows_something
from cabin_monitor.vision.panning import Aim, Panning, PanOptics
from cabin_monitor.vision.seat_map import seat_maps
from cabin_monitor.vision.settings import CameraSettings, FaceSettings
from cabin_monitor.vision.view import Models, View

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
        pan: PanOptics | None,
    ) -> None:
        self._name, self._rotation = name, camera.rotation_deg
        loaded = Models(models)
        self._views = {
            stop: View(stop, seat_map, seats, loaded, settings, mirrored=camera.mirrored)
            for stop, seat_map in seat_maps(camera, driver_left=driver_left).items()
        }
        self._panning = (
            Panning(pan, [stop for stop in self._views if stop is not None]) if pan else None
        )
        self._freeze = FreezeWatch(camera.frozen_after_s)
        self._has_failed = False

    def receive(self, source: str, sample: Frame | PanState) -> Iterable[Sample]:
        if isinstance(sample, PanState):
            if self._panning:
                self._panning.add(sample)
            return ()
        stamp, image = sample.stamp, sample.pixels
        if image is None:
            return (CameraObservation(stamp, self._name, CameraHealth.CORRUPT, ()),)
        image, (health, angle, stop) = self._prepared(stamp, image)
        faces: tuple[FaceObservation, ...] = ()
        scanned = ScannedFrame(stamp, image, None)
        if health is CameraHealth.OK:
            try:
                faces, scanned = self._views[stop].perceive(stamp, image, hurried=sample.hurried)
            except Exception:  # Whatever went wrong, the frame must be blanked and reported.
                if not self._has_failed:
                    _log.exception("face perception failed on camera %s", self._name)
                health, self._has_failed = CameraHealth.FAILED, True
        return CameraObservation(stamp, self._name, health, faces, angle), scanned

    def _prepared(self, stamp: int, image: Pixels) -> tuple[Pixels, Aim]:
        """The upright image of what the camera points at, and whether it can be evidence."""
        frozen = self._freeze.is_frozen(stamp, image)
        image = upright(image, self._rotation)
        health, angle, stop = self._panning.aim(stamp) if self._panning else Aim(CameraHealth.OK)
        if not shows_something(image):
            health = CameraHealth.DARK
        elif frozen:
            health = CameraHealth.FROZEN
        if self._panning:
            image = self._panning.seen(image, angle)
        return image, Aim(health, angle, stop)
