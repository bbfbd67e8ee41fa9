"""One view of the hands: the body once, then each hand's zone and, for a bundle, its embedding."""

import math
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from cabin_monitor.core.geometry import Box
from cabin_monitor.core.pixels import Array, Pixels, upright
from cabin_monitor.core.samples import Frame, HandLook, Look, Sample, ScannedFrame
from cabin_monitor.core.stage import Stage
from cabin_monitor.core.stamps import SECOND
from cabin_monitor.vision.embedding import Backbone
from cabin_monitor.vision.hands.body import (
    EARS,
    ELBOWS,
    MOUTH,
    NOSE,
    SHOULDERS,
    WRISTS,
    Body,
    BodyTracker,
    around,
)
from cabin_monitor.vision.hands.settings import HandViewSettings
from cabin_monitor.vision.image_health import brightened, shows_something
from cabin_monitor.vision.stillness import Stillness

GEOMETRY = 16  # Values that follow the embeddings in a hand's features.
_VISIBLE, _STILL_FOR = 0.5, SECOND * 9 // 10
_HAND_CROP, _HEAD_CROP, _AT_EAR, _RAISED_WITHIN = 2.8, 2.6, 0.9, 2.6  # in the body's size


class HandViewStage(Stage):
    def __init__(
        self,
        name: str,
        settings: HandViewSettings,
        models: Path,
        period: int,
        backbone: bytes | None,
    ) -> None:
        self._name, self._settings, self._period = name, settings, period
        self._tracker = BodyTracker(models)
        self._backbone = Backbone(backbone) if backbone else None
        self._turn = -1
        self._stillness, self._last = Stillness(_STILL_FOR), HandLook(0, name, None, None)

    def receive(self, source: str, sample: Frame | ScannedFrame) -> Iterable[Sample]:
        if sample.pixels is None or (turn := sample.stamp // self._period) == self._turn:
            return ()
        self._turn = turn
        image = upright(sample.pixels, self._settings.rotation_deg)
        if not shows_something(image):
            return ()
        if not self._stillness.holds(sample.stamp, image):
            self._last = self._look(sample.stamp, image)
        return (replace(self._last, stamp=sample.stamp),)

    def still(self, image: Pixels) -> HandLook:
        self._tracker.forget()
        self._tracker.follow(0, image, self._head_zone(image))  # The second fit is the better.
        return self._look(SECOND, image)

    def _head_zone(self, image: Pixels) -> Box:
        return Box(*self._settings.head).scaled(*image.shape[1::-1])

    def _look(self, stamp: int, image: Pixels) -> HandLook:
        body = self._tracker.follow(stamp, image, self._head_zone(image))
        if body is None:
            self._stillness.forget()
            return HandLook(stamp, self._name, None, None)
        watched = body.palm(0), body.palm(1), body.points[NOSE]
        self._stillness.looked(
            stamp, image, [around(one, _HAND_CROP * body.size) for one in watched]
        )
        features = self._features(image, body, self._backbone) if self._backbone else (None, None)
        looks = [self._hand(image, body, side, features[side]) for side in (0, 1)]
        return HandLook(stamp, self._name, *(looks[::-1] if self._settings.mirrored else looks))

    def _hand(self, image: Pixels, body: Body, side: int, features: Array | None) -> Look | None:
        palm, points, zones = body.palm(side), body.points, self._settings.zones
        x, y = (palm / image.shape[1::-1]).tolist()
        if body.visibility[WRISTS[side]] < _VISIBLE or not (0 <= x <= 1 and 0 <= y <= 1):
            return None if features is None else Look(x, y, features=features, visible=False)
        inside = [name for name, zone in zones.items() if Box(*zone).contains(x, y)]
        zone = min(inside, key=lambda name: math.dist(Box(*zones[name]).centre, (x, y)), default="")
        to_ear, to_mouth = (
            math.dist(palm, points[EARS[side]]),
            math.dist(palm, points[MOUTH].mean(axis=0)),
        )
        at_ear = not zone and to_ear <= _AT_EAR * body.size and to_ear < 1.3 * to_mouth
        raised = (
            not zone
            and palm[1] < points[ELBOWS[side], 1]
            and to_mouth <= _RAISED_WITHIN * body.size
        )
        # Where the wheel is not marked, a hand outside the zones may well be on it.
        location = zone or ("air" if "wheel" in zones or at_ear else "")
        return Look(x, y, location, at_ear, bool(raised), features)

    def _features(self, image: Pixels, body: Body, backbone: Backbone) -> tuple[Array, Array]:
        """The head's surroundings go with both hands: a phone at the far ear shows only there."""
        points, size = body.points, body.size
        crops = [
            *(around(body.palm(side), _HAND_CROP * size) for side in (0, 1)),
            around(points[MOUTH[0]], _HEAD_CROP * size),
        ]
        *hands, head = backbone.embed(
            [brightened(crop.cut(image, backbone.side)) for crop in crops]
        )
        found = []
        for side, embedding in enumerate(hands):
            palm, others = (
                body.palm(side),
                [NOSE, EARS[side], SHOULDERS[side], ELBOWS[side], WRISTS[1 - side]],
            )
            offsets = (palm - points[others]) / size
            seen = body.visibility[[WRISTS[side], ELBOWS[side]]]
            geometry = [
                offsets.ravel(),
                np.linalg.norm(offsets[:2], axis=1),
                palm / image.shape[1::-1],
                seen,
            ]
            found.append(np.concatenate([embedding, head, *geometry], dtype=np.float32))
        return found[0], found[1]
