"""Keeps of a drive what its results need: alerts, plots, counts and a picture per alert."""

from collections import Counter, deque
from dataclasses import dataclass, replace

from cabin_monitor.core.samples import (
    Alert,
    CabinState,
    CameraObservation,
    Estimate,
    Hands,
    MaskedImage,
    Sample,
    Status,
    VehicleState,
    Vitals,
)
from cabin_monitor.core.stamps import SECOND
from cabin_monitor.graph import topics
from cabin_monitor.graph.rig import Rig
from cabin_monitor.replay.seat_history import SeatHistory

_FORGOTTEN_AFTER = 3 * SECOND
_IMAGE_STEP = SECOND // 5
_IMAGES_KEPT = 100  # Offline, alerts come about 10 s behind their images.
_MOST_THUMBNAILS = 500
_THUMBNAIL_WIDTH = 320


@dataclass
class Episode:
    alert: Alert  # Its latest message.
    thumbnail: bytes | None
    went_stale: bool = False

    @property
    def cause(self) -> str:
        return self.alert.cause + ("; evidence was lost for a time" if self.went_stale else "")


class History:
    def __init__(self, rig: Rig, start: int) -> None:
        self.start = self.end = start
        self.seats = {s.seat: SeatHistory(s, rig.policy) for s in rig.seat_sensors()}
        self.frames: dict[str, Counter[str]] = {camera: Counter() for camera in rig.cameras}
        self.episodes: list[Episode] = []
        self._open: dict[tuple[str, str], Episode] = {}
        self._images: dict[str | None, deque[MaskedImage]] = {
            camera: deque(maxlen=_IMAGES_KEPT) for camera in rig.cameras
        }

    @property
    def duration(self) -> int:
        return self.end - self.start

    def add(self, topic: str, sample: Sample) -> None:
        self.end = max(self.end, sample.stamp)
        offset = max(sample.stamp - self.start, 0)
        if isinstance(sample, CameraObservation):
            self._add_observation(offset, sample)
        elif isinstance(sample, MaskedImage):
            images = self._images[sample.frame_id]
            if not images or abs(sample.stamp - images[-1].stamp) >= _IMAGE_STEP:
                images.append(sample)
        elif isinstance(sample, Alert):
            self._add_alert(sample)
        elif isinstance(sample, CabinState):
            self._add_state(offset, sample)
        elif isinstance(sample, Estimate) and sample.seat in self.seats:
            self.seats[sample.seat].add_estimate(offset, sample)
        elif isinstance(sample, Hands) and sample.seat in self.seats:
            self.seats[sample.seat].add_hands(offset, sample)
        elif isinstance(sample, Vitals | VehicleState):
            self._add_reading(topic, offset, sample)

    def close(self) -> None:
        for seat in self.seats.values():
            seat.close(self.duration)
        order = list(self.seats)
        self.episodes.sort(key=lambda e: (e.alert.start, order.index(e.alert.seat), e.alert.source))

    def times(self, episode: Episode) -> tuple[int, int]:
        """Its start and end, from the start of the drive."""
        alert = episode.alert
        return alert.start - self.start, (self.end if alert.active else alert.stamp) - self.start

    def _add_reading(self, topic: str, offset: int, sample: Vitals | VehicleState) -> None:
        for seat in self.seats.values():
            if isinstance(sample, Vitals) and seat.sensors.wearable == topic:
                seat.add_vitals(offset, sample)
            elif isinstance(sample, Vitals) and (topic, sample.seat) == (
                topics.BREATHING,
                seat.sensors.seat,
            ):
                seat.add_breathing(offset, sample)
            elif isinstance(sample, VehicleState) and seat.sensors.vehicle:
                seat.add_vehicle(offset, sample)

    def _add_observation(self, offset: int, sample: CameraObservation) -> None:
        self.frames[sample.camera][sample.health] += 1
        for face in sample.faces:
            if (seat := self.seats.get(face.seat)) and seat.sensors.camera == sample.camera:
                seat.add_face(offset, face)

    def _add_state(self, offset: int, cabin: CabinState) -> None:
        for state in cabin.seats:
            self.seats[state.seat].known.add(offset, holds=state.status is not Status.UNKNOWN)
        # An alert node that was killed never ended its alerts; its successor does not list them.
        listed = {(one.seat, one.source, one.start) for seat in cabin.seats for one in seat.alerts}
        for key, episode in self._open.items():
            alert = episode.alert
            if (
                alert.active
                and (*key, alert.start) not in listed
                and cabin.stamp - alert.stamp > _FORGOTTEN_AFTER
            ):
                episode.alert = replace(alert, stamp=cabin.stamp, active=False)

    def _add_alert(self, alert: Alert) -> None:
        episode = self._open.get((alert.seat, alert.source))
        if episode is None or (episode.alert.start, episode.alert.kind) != (
            alert.start,
            alert.kind,
        ):
            episode = self._open[alert.seat, alert.source] = Episode(alert, self._thumbnail(alert))
            self.episodes.append(episode)
        episode.alert = alert
        episode.went_stale |= alert.stale

    def _thumbnail(self, alert: Alert) -> bytes | None:
        images = self._images.get(self.seats[alert.seat].sensors.camera, ())
        near = [image for image in images if abs(image.stamp - alert.start) <= SECOND]
        if not near or len(self.episodes) >= _MOST_THUMBNAILS:
            return None
        from cabin_monitor.sensors.images import shrunk_jpeg

        nearest = min(near, key=lambda image: abs(image.stamp - alert.start))
        return shrunk_jpeg(nearest.data, _THUMBNAIL_WIDTH)
