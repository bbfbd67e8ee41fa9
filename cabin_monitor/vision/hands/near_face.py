"""Looks for a hand at an ear or before the chest. It needs only the face, so it works at night."""

import cmath
import math
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from cabin_monitor.core.pixels import Pixels
from cabin_monitor.core.samples import NEAR_FACE, HandLook, Head, Look, Sample, ScannedFrame
from cabin_monitor.core.stage import Stage
from cabin_monitor.core.stamps import SECOND
from cabin_monitor.vision.models import HAND
from cabin_monitor.vision.network import Crop, Network
from cabin_monitor.vision.stillness import Stillness

_SURE = 0.7
# In face sizes from its middle, with the head upright.
_BY_THE_EAR, _BEFORE_THE_CHEST, _CROP_SIZE = 0.5 + 0.45j, 1.5j, 1.6
_CLEAR_OF_THE_MOUTH, _LOWEST_AT_EAR = 0.27, 0.85
_BOWED_DEG = -25


class HandFinder:
    def __init__(self, models: Path) -> None:
        self._network = Network(models / HAND.file_name, darkest=0.0)

    def find(self, image: Pixels, crop: Crop) -> complex | None:
        """The middle of a hand within the crop, as x + yj."""
        side = self._network.side
        points, presence, *_ = self._network.run(crop.cut(image, side))
        if presence.item() < _SURE:
            return None
        return complex(*crop.place(points.reshape(-1, 3), side)[:, :2].mean(axis=0))


class NearFaceStage(Stage):
    """Each look takes one ear, and both while a hand is at one."""

    def __init__(self, seat: str, models: Path, period: int, *, mirrored: bool) -> None:
        self._seat, self._period = seat, period
        self._finder, self._their_left = HandFinder(models), -1 if mirrored else 1
        self._turn, self._side = -1, 0
        self._empty: dict[complex, Stillness] = defaultdict(lambda: Stillness(SECOND))
        self._at_ear: list[complex | None] = [None, None]

    def receive(self, source: str, sample: ScannedFrame) -> Iterable[Sample]:
        head = next((one for one in sample.heads if one.person == self._seat), None)
        if (turn := sample.stamp // self._period) == self._turn:
            return ()
        self._turn, self._side = turn, 1 - self._side
        if head is None:
            self._at_ear = [None, None]
            return ()
        height, width = sample.pixels.shape[:2]
        for side in (side for side in (0, 1) if side == self._side or self._at_ear[side]):
            outwards = self._their_left * (1 - 2 * side)
            found = self._look(sample, head, complex(outwards * _BY_THE_EAR.real, _BY_THE_EAR.imag))
            beside = (
                found
                and outwards * found[1].real >= _CLEAR_OF_THE_MOUTH
                and found[1].imag <= _LOWEST_AT_EAR
            )
            self._at_ear[side] = found[0] if found and beside else None
        looks = [
            Look(p.real / width, p.imag / height, at_ear=True) if p else None for p in self._at_ear
        ]
        if head.pitch_deg <= _BOWED_DEG and (found := self._look(sample, head, _BEFORE_THE_CHEST)):
            side = int(self._their_left * found[1].real < 0)
            looks[side] = looks[side] or Look(
                found[0].real / width, found[0].imag / height, raised=True
            )
        return (HandLook(sample.stamp, NEAR_FACE, looks[0], looks[1]),)

    def _look(
        self, frame: ScannedFrame, head: Head, place: complex
    ) -> tuple[complex, complex] | None:
        """Where the hand is in the image, and from the face."""
        if self._empty[place].holds(frame.stamp, frame.pixels):
            return None
        angle, middle = math.radians(head.roll_deg), complex(*head.box.centre)
        unit = cmath.rect(head.box.size, angle)
        centre = middle + place * unit
        crop = Crop(centre.real, centre.imag, _CROP_SIZE * head.box.size, angle)
        if (hand := self._finder.find(frame.pixels, crop)) is None:
            if not any(self._at_ear):
                self._empty[place].looked(frame.stamp, frame.pixels, [crop])
            return None
        self._empty[place].forget()
        return hand, (hand - middle) / unit
