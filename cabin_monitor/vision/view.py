"""One direction of one camera: its seats, their faces, and where masks must go."""

from collections.abc import Collection, Sequence
from pathlib import Path

from cabin_monitor.core.geometry import Box
from cabin_monitor.core.pixels import Pixels
from cabin_monitor.core.samples import DRIVER, FaceObservation, Head, ScannedFrame, Visibility
from cabin_monitor.core.shedding import THINNED_PERIOD
from cabin_monitor.core.stamps import SECOND, nanoseconds
from cabin_monitor.vision.detector import Detection, FaceDetector
from cabin_monitor.vision.image_health import Light
from cabin_monitor.vision.mesh import MeshFitter
from cabin_monitor.vision.occupant import Occupant
from cabin_monitor.vision.reading import FaceReader
from cabin_monitor.vision.scanner import Sought
from cabin_monitor.vision.seat_map import SeatMap
from cabin_monitor.vision.settings import FaceSettings
from cabin_monitor.vision.tracker import Tracker, fraction_of

_NEW_PERSON_AFTER = 30 * SECOND
_RATE_TOLERANCE = 0.8  # A 30 Hz camera's jitter must not halve a 30 Hz rate.
_LOST_HEAD_ROAMS, _FIRST_LOOKS = 2, 10 * SECOND


class Models:
    """One set per camera: an interpreter serves one thread."""

    def __init__(self, folder: Path) -> None:
        self.detector, self.fitter = FaceDetector(folder), MeshFitter(folder)
        self.reader = FaceReader(folder)


class View:
    def __init__(
        self,
        stop: float | None,
        seats: SeatMap,
        reported: Collection[str],
        models: Models,
        settings: FaceSettings,
        *,
        mirrored: bool,
    ) -> None:
        self._map, self._reported, self._settings, self._mirrored = (
            seats,
            reported,
            settings,
            mirrored,
        )
        self._periods = {
            seat: nanoseconds(
                _RATE_TOLERANCE / (settings.driver_hz if seat == DRIVER else settings.passenger_hz)
            )
            if seat in reported
            else THINNED_PERIOD
            for seat in seats.zones
        }
        self._tracker = Tracker(
            models.detector, models.fitter, seats, nanoseconds(settings.still_s)
        )
        self._reader, self._stop = models.reader, stop
        self._began: int | None = None
        self._heads: dict[str, Head] = {}
        self._measured: dict[str, int] = {}
        self._occupants: dict[str, Occupant] = {}
        self._lost_since: dict[str, int] = {}
        self._light: dict[str, Light] = {}

    def perceive(
        self, stamp: int, image: Pixels, *, hurried: bool
    ) -> tuple[tuple[FaceObservation, ...], ScannedFrame]:
        due = [seat for seat in self._periods if self._is_due(seat, stamp, hurried=hurried)]
        self._measured.update(dict.fromkeys(due, stamp))
        detections = self._tracker.update(stamp, image, due, sought=self._sought(stamp, image))
        faces = tuple(self._observe(seat, stamp, image) for seat in due if seat in self._reported)
        return faces, self._scanned(stamp, image, detections)

    def _is_due(self, seat: str, stamp: int, *, hurried: bool) -> bool:
        period = THINNED_PERIOD if hurried and seat != DRIVER else self._periods[seat]
        return seat not in self._measured or stamp - self._measured[seat] >= period

    def _sought(self, stamp: int, image: Pixels) -> Sought:
        """A guessed seat that nobody has sat in for the first seconds is probably empty."""
        self._began = stamp if self._began is None else self._began
        missed, newcomers = [], False
        for seat, zone in self._map.zones.items():
            track = self._tracker.tracks.get(seat)
            if seat not in self._reported or (track and track.following):
                continue
            if self._map.is_drawn:
                missed.append(zone)
            elif seat == DRIVER or stamp - self._began < _FIRST_LOOKS:
                missed.append(Box(0, 0, 1, 1))
            elif track:
                missed.append(fraction_of(track.mesh, image))
            newcomers = True
        return Sought([box.scaled(*image.shape[1::-1]) for box in missed], newcomers)

    def _observe(self, seat: str, stamp: int, image: Pixels) -> FaceObservation:
        track, occupant = self._tracker.tracks.get(seat), self._occupants.get(seat)
        if track is None or not track.following:
            if occupant is None or track is None:
                return FaceObservation(
                    seat, Visibility.UNSEEN, unobservable_cause="no face seen yet"
                )
            self._lost_since.setdefault(seat, stamp)
            unlit = self._light[seat].explains_loss(Light.on(image, track.mesh.box))
            return occupant.lost(stamp, unlit=unlit)
        self._light[seat] = Light.on(image, track.mesh.box)
        face = fraction_of(track.mesh, image)
        if occupant is None or stamp - self._lost_since.pop(seat, stamp) > _NEW_PERSON_AFTER:
            occupant = Occupant(
                seat, self._map.forward(seat, face), self._settings, mirrored=self._mirrored
            )
            self._occupants[seat] = occupant
        reading = self._reader.read(image, track.mesh, stamp, occupant.opinion)
        seen = occupant.observe(stamp, reading, face)
        self._heads[seat] = occupant.head(track.mesh, reading)
        return seen

    def _scanned(self, stamp: int, image: Pixels, detections: Sequence[Detection]) -> ScannedFrame:
        """Every face found, and every place where a face could be hiding."""
        if not self._tracker.tracks:
            # Until it has fitted one face, nothing shows that the detector works on this view.
            return ScannedFrame(stamp, image, None)
        faces = [detection.box for detection in detections]
        zones, lost, heads = list(self._map.neighbours), [], []
        for seat, zone in self._map.zones.items():
            track = self._tracker.tracks.get(seat)
            if track and track.following:
                faces.append(track.mesh.box)
                heads += [self._heads[seat]] if seat in self._heads else []
                continue
            if track:
                lost.append(track.mesh.box.grown(_LOST_HEAD_ROAMS))
            if self._map.is_drawn:
                zones.append(zone)
        height, width = image.shape[:2]
        unwatched = (*lost, *(zone.scaled(width, height) for zone in zones))
        return ScannedFrame(stamp, image, tuple(faces), unwatched, tuple(heads), stop=self._stop)
