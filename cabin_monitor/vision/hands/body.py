"""Follows one occupant's body with MediaPipe's pose models."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cabin_monitor.core.geometry import Box
from cabin_monitor.core.pixels import Array, Pixels, Points
from cabin_monitor.core.stamps import SECOND
from cabin_monitor.vision.image_health import brightened
from cabin_monitor.vision.models import BODY, BODY_DETECTOR
from cabin_monitor.vision.network import Crop, Network

# Each pair is left, then right, as the model sees an unmirrored person.
NOSE, EARS, MOUTH, SHOULDERS, ELBOWS, WRISTS = 0, [7, 8], [9, 10], [11, 12], [13, 14], [15, 16]
KNUCKLES = [17, 19], [18, 20]
_MIDDLE, _REACH = 33, 34  # The model's own advice on where to look next.
_SEARCH_EVERY, _MARGIN = SECOND, 1.25
_MAYBE_A_BODY = -2  # The landmark model has the last word.
_ANCHORS = np.concatenate(
    [
        ((np.mgrid[:cells, :cells][::-1].reshape(2, -1).T + 0.5) * 224 / cells).repeat(
            count, axis=0
        )
        for cells, count in ((28, 2), (14, 2), (7, 6))
    ]
)


class Body(NamedTuple):
    points: Points  # in image pixels
    visibility: Array

    @property
    def size(self) -> float:
        """From the ears to the shoulders' middle, or by their width: one survives any turn."""
        neck = math.dist(self.points[EARS].mean(axis=0), self.points[SHOULDERS].mean(axis=0))
        return max(neck, 0.6 * math.dist(*self.points[SHOULDERS]), 1)

    def palm(self, side: int) -> Points:
        palm: Points = self.points[[WRISTS[side], *KNUCKLES[side]]].mean(axis=0)
        return palm


class BodyTracker:
    def __init__(self, models: Path) -> None:
        self._detector = Network(models / BODY_DETECTOR.file_name, darkest=-1.0)
        self._landmarks = Network(models / BODY.file_name, darkest=0.0)
        self._crop: Crop | None = None
        self._searched: int | None = None

    def forget(self) -> None:
        self._crop = self._searched = None

    def follow(self, stamp: int, image: Pixels, head_zone: Box) -> Body | None:
        """The body whose head is in the zone. A neighbour's is let go."""
        fits = (self._fit(image, crop, head_zone) for crop in self._crops(stamp, image, head_zone))
        return next(filter(None, fits), None)

    def _crops(self, stamp: int, image: Pixels, head_zone: Box) -> Iterator[Crop]:
        last, self._crop = self._crop, None
        if last:
            yield last
        if self._searched is None or stamp - self._searched >= _SEARCH_EVERY:
            self._searched = stamp
            # Only the occupant's part of a wide picture: in all of it, a body is too small.
            height = len(image)
            window = Crop(head_zone.centre[0], height / 2, max(head_zone.width, height))
            if found := self._search(image, window, head_zone):
                yield found
            # The detector needs a face, and misses some in profile. This is how people sit.
            yield Crop(window.x, 0.85 * height, 1.5 * window.size)

    def _fit(self, image: Pixels, crop: Crop, head_zone: Box) -> Body | None:
        side = self._landmarks.side
        outputs = {one.size: one for one in self._landmarks.run(brightened(crop.cut(image, side)))}
        table = outputs[195].reshape(39, 5)
        points = crop.place(table[:, :3], side)[:, :2]
        if outputs[1].item() < 0.5 or not head_zone.contains(*points[NOSE]):
            return None
        self._crop = _crop_from(points[_MIDDLE], points[_REACH])
        return Body(points, 1 / (1 + np.exp(-table[:, 3].clip(-20))))

    def _search(self, image: Pixels, window: Crop, head_zone: Box) -> Crop | None:
        side = self._detector.side
        offsets, logits = sorted(
            self._detector.run(brightened(window.cut(image, side))), key=lambda one: -one.size
        )
        cells = np.flatnonzero(logits.ravel() > _MAYBE_A_BODY)
        found = offsets[0, cells].reshape(-1, 6, 2)
        places = (found + _ANCHORS[cells, None] - side / 2) * window.size / side + window[:2]
        inside = [n for n, place in enumerate(places) if head_zone.contains(*place[0])]
        if not inside:
            return None
        best = max(inside, key=lambda n: found[n, 1, 0] * (3 + logits.ravel()[cells[n]]))
        return _crop_from(places[best, 2], places[best, 3])


def around(point: Points, size: float, angle: float = 0) -> Crop:
    return Crop(float(point[0]), float(point[1]), size, angle)


def _crop_from(middle: Points, reach: Points) -> Crop:
    dx, dy = (reach - middle).tolist()
    return around(middle, 2 * _MARGIN * math.hypot(dx, dy), math.atan2(dx, -dy))
