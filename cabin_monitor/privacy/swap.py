"""Draws each person's surrogate over their mask, in the scene's light."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from cabin_monitor.core.geometry import Box
from cabin_monitor.core.pixels import Array, Pixels
from cabin_monitor.core.samples import Head, ScannedFrame
from cabin_monitor.privacy import puppet
from cabin_monitor.privacy.masks import paint
from cabin_monitor.privacy.portraits import paint_surrogate
from cabin_monitor.privacy.settings import MaskSettings
from cabin_monitor.privacy.surrogates import (
    ORIGIN_PX,
    OUTER_EYE_CORNERS,
    UNIT_PX,
    Surrogate,
    shape_of,
)

Refit = Callable[[Pixels, Head], Head | None]  # Finds the face drawn where this head was.

_PAINTED_TO_CHOOSE_FROM, _MOST_PEOPLE = 24, 200
_FARTHEST_TURN_DEG, _LARGEST_CORRECTION_DEG = 70, 15
_SMALLEST_UNIT_PX, _LARGEST_SIDE_PX = 10, 384
_REHEARSALS, _MOST_TRIES = 2, 4
_OVERDONE_DEG, _REACH_REGAINED_DEG = 10, 0.1
_USUAL_SKIN_LEVEL = 150
_DARKEST_SKIN = 0.36
_QUIRKS = np.array([0.06, 0.15, 0.15])


@dataclass
class _Role:
    surrogate: Surrogate
    # Its own size, brightness and side light drown the little that the real ones would tell.
    quirks: Array
    # A flat portrait turns otherwise than a skull. This is learned from how the drawn head reads.
    correction: Array = field(default_factory=lambda: np.zeros(2))
    reach_deg: float = _LARGEST_CORRECTION_DEG
    rehearsed: bool = False

    def learn(self, head: Head, seen: Head | None) -> bool:
        """Whether to draw again: turned too far, a portrait reads as turned less, or as no face."""
        size = np.abs(self.correction).max()
        error = np.full(2, np.inf)
        if seen:
            error = np.array([head.yaw_deg - seen.yaw_deg, head.pitch_deg - seen.pitch_deg])
        if size > 1 and np.abs(error).max() > _OVERDONE_DEG:
            self.correction, self.reach_deg = np.zeros(2), size / 3
            return True
        if seen:
            self.reach_deg = min(self.reach_deg + _REACH_REGAINED_DEG, _LARGEST_CORRECTION_DEG)
            corrected = self.correction + (0.5 if self.rehearsed else 0.9) * error
            self.correction = corrected.clip(-self.reach_deg, self.reach_deg)
        return False


class Swapper:
    def __init__(
        self, settings: MaskSettings, refit: Refit, given: Sequence[Surrogate] = ()
    ) -> None:
        self._refit, self._nearest = refit, settings.choice == "nearest"
        self._random = np.random.default_rng(settings.seed)
        self._pool = list(given)
        if self._nearest and not given:
            self._pool = [paint_surrogate(self._random) for _ in range(_PAINTED_TO_CHOOSE_FROM)]
        self._roles: dict[str, _Role] = {}

    def forget(self, person: str) -> None:
        self._roles.pop(person, None)

    def swap(self, frame: ScannedFrame, masked: Pixels, masks: list[Box]) -> dict[str, Head]:
        """Draws into `masked`; returns each drawn head as it reads. The others keep their masks."""
        heads = [
            head
            for head in sorted(frame.heads, key=lambda one: one.box.size)
            if max(abs(head.yaw_deg), abs(head.pitch_deg)) <= _FARTHEST_TURN_DEG
            and _unit(head) >= _SMALLEST_UNIT_PX
        ]
        backdrop = _Backdrop(masked, masks)
        drawn = {}
        for head in heads:
            role = self._roles.get(head.person) or self._cast(frame.pixels, head)
            own = [
                box for box in masks if box.overlap(head.box) > 0.3 and box.size < 3 * head.box.size
            ]
            area = _pixels_of([box.grown(1.05) for box in (*own, head.box.grown(3))], masked)
            before = masked[area].copy()
            light, seen = backdrop.light_on(frame.pixels, head.box), None
            for attempt in range(_MOST_TRIES):
                masked[area] = before
                backdrop.fill(masked, own)
                _draw(masked, role, head, light)
                seen = self._refit(masked, head)
                if not role.learn(head, seen) and (role.rehearsed or attempt >= _REHEARSALS):
                    break
            if seen:
                drawn[head.person] = seen
            else:
                masked[area] = before
            role.rehearsed = True
        return drawn

    def _cast(self, image: Pixels, head: Head) -> _Role:
        if len(self._roles) >= _MOST_PEOPLE:
            self.forget(next(iter(self._roles)))
        taken = {id(role.surrogate) for role in list(self._roles.values())[-8:]}
        free = [one for one in self._pool if id(one) not in taken] or self._pool
        if not free:
            surrogate = paint_surrogate(self._random)
        elif self._nearest:
            own = shape_of(image, head.points)
            surrogate = min(free, key=lambda one: math.dist(one.shape, own))
        else:
            surrogate = free[self._random.integers(len(free))]
        self._roles[head.person] = _Role(surrogate, self._random.uniform(-1, 1, 3) * _QUIRKS)
        return self._roles[head.person]


class _Backdrop:
    """The scene's colours, spread inwards from the edges of the masks."""

    def __init__(self, masked: Pixels, masks: list[Box]) -> None:
        height, width = masked.shape[:2]
        size = 48, max(48 * height // width, 2)
        coarse = cv2.resize(masked, size, interpolation=cv2.INTER_NEAREST).astype(np.float32)
        seen = np.ones(coarse.shape[:2], np.float32)
        paint(seen, [box.scaled(size[0] / width, size[1] / height) for box in masks], (0,))
        visible = coarse[seen > 0] if seen.any() else np.full((1, 3), 100, np.float32)
        self._tint = visible.mean(axis=0).clip(1) / max(visible.mean(), 1)
        weighted = np.dstack([coarse * seen[..., None], seen])
        spread = cv2.GaussianBlur(weighted, (0, 0), 2) + 1e-2 * cv2.GaussianBlur(
            weighted, (0, 0), 7
        )
        colours = (spread[..., :3] + 1e-5 * visible.mean(axis=0)) / (spread[..., 3:] + 1e-5)
        self._colours = cv2.resize(colours.clip(0, 255).astype(np.uint8), (width, height))

    def fill(self, image: Pixels, boxes: list[Box]) -> None:
        for box in boxes:
            area = _pixels_of([box._replace(right=box.right + 1, bottom=box.bottom + 1)], image)
            image[area] = self._colours[area]

    def light_on(self, original: Pixels, face: Box) -> tuple[Array, Array]:
        """The colour matrix, and the gains on the left and the right."""
        patch = original[_pixels_of([face.grown(0.7)], original)][::4, ::4]
        halves = np.array_split(patch, 2, axis=1) if patch.size and patch.shape[1] > 1 else []
        levels = np.array([np.percentile(half, 70) for half in halves] or [_USUAL_SKIN_LEVEL] * 2)
        # Softened, so that it says little of the real skin, and the surrogate stays readable.
        gains = (levels.clip(20) / _USUAL_SKIN_LEVEL) ** 0.7
        # Infrared and dim light wash the colour out.
        colour = (
            min(5 * np.ptp(patch, axis=2).mean() / max(patch.mean(), 1), 1) if patch.size else 0
        )
        mixing = colour * np.eye(3) + (1 - colour) / 3
        return (self._tint[:, None] ** 0.6 * mixing).astype(np.float32), gains


def _draw(image: Pixels, role: _Role, head: Head, light: tuple[Array, Array]) -> None:
    yaw, pitch = role.correction.tolist()
    pose = puppet.Pose(head.yaw_deg + yaw, head.pitch_deg + pitch, head.roll_deg)
    size, brightness, side_light = role.quirks.tolist()
    unit, mixing = _unit(head) * (1 + size), light[0]
    gains = light[1] * (1 + brightness + np.array([side_light, -side_light]))
    gains = gains.clip(_DARKEST_SKIN / role.surrogate.shape.lightness)  # Or its eyes go unread.
    side = round(puppet.SPAN * unit)
    texture = puppet.with_expression(role.surrogate, head.eyes, head.iris, head.mouth)
    colour, opacity = puppet.render(texture, role.surrogate, pose, min(side, _LARGEST_SIDE_PX))
    colour *= np.linspace(gains[0], gains[1], len(colour), dtype=np.float32)[:, None]
    lit = cv2.convertScaleAbs(cv2.transform(colour, mixing))
    centre = head.points[OUTER_EYE_CORNERS, :2].mean(axis=0) + pose.centre * unit
    skin = role.surrogate.texture[ORIGIN_PX[1] + UNIT_PX // 3, ORIGIN_PX[0] + UNIT_PX // 3]
    down, across = np.ogrid[-1:1:24j, -1:1:24j]
    neck = ((0.5 + 0.25 * down.clip(0) ** 2 - np.abs(across)) * 9).clip(0, 1) * (
        1.6 - 1.6 * down
    ).clip(0, 1)
    shaded = (
        mixing @ skin * gains.mean() * (0.7 + 0.1 * down[..., None] - 0.4 * across[..., None] ** 2)
    ).clip(0, 255)
    _paste(
        image,
        shaded.astype(np.uint8),
        neck.astype(np.float32),
        centre + np.array([0, 1.1 * unit]),
        round(2 * unit),
    )
    _paste(image, lit, opacity, centre, side)


def _paste(image: Pixels, colour: Pixels, opacity: Array, centre: Array, side: int) -> None:
    left, top = (round(value - side / 2) for value in centre)
    rows, columns = area = _pixels_of([Box(left, top, left + side, top + side)], image)
    if image[area].size:
        shown = (
            slice(rows.start - top, rows.stop - top),
            slice(columns.start - left, columns.stop - left),
        )
        colour, opacity = (cv2.resize(one, (side, side))[shown] for one in (colour, opacity))
        image[area] = cv2.blendLinear(colour, image[area], opacity, 1 - opacity)


def _unit(head: Head) -> float:
    return math.dist(*head.points[OUTER_EYE_CORNERS])


def _pixels_of(boxes: list[Box], image: Pixels) -> tuple[slice, slice]:
    """The rows and columns that hold all the boxes, within the image."""
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    spans = (min(tops), max(bottoms), len(image)), (min(lefts), max(rights), image.shape[1])
    rows, columns = (
        slice(min(max(math.floor(low), 0), size), min(max(math.ceil(high), 0), size))
        for low, high, size in spans
    )
    return rows, columns
