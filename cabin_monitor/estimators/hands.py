"""Joins the views of one seat's hands: what each holds and, if nothing, where it is."""

import math
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, Literal

import numpy as np

from cabin_monitor.core.pixels import Array
from cabin_monitor.core.samples import UNKNOWN, Hand, HandLook, Hands, Look, Sample
from cabin_monitor.core.settings import Settings
from cabin_monitor.core.stage import Stage
from cabin_monitor.core.stamps import SECOND, seconds
from cabin_monitor.estimators.bundle import MODEL, BundleOf
from cabin_monitor.estimators.verdicts import softmax

SIDES = ("left", "right")
EMPTY = "none"
OBJECTS = (EMPTY, "phone", "beverage", "tablet")
LOCATIONS = ("wheel", "lap", "air", "radio", "cupholder")
Fusion = Literal["naive", "weighted", "bayesian", "late"]
_HANDS = {"left": (0,), "right": (1,), "both": (0, 1), "": ()}
_FRESH, _SMOOTHING_S, _SURE = SECOND * 6 // 10, 0.3, 0.5


class HandsCard(Settings):
    version: Literal[1] = 1
    kind: Literal["hands"] = "hands"
    software_version: str
    views: tuple[str, ...]
    # Per hand, the classes that it was taught; with fewer than two, it has no opinion.
    objects: tuple[tuple[str, ...], tuple[str, ...]]
    locations: tuple[tuple[str, ...], tuple[str, ...]]
    mistakes: tuple[float, ...]  # per view, its share of held-out answers that were wrong
    method: dict[str, Any]
    training_data: str
    scores: dict[str, Any]
    limits: str
    files: dict[str, str]


def meanings(label: str) -> Iterator[tuple[tuple[int, ...], str]]:
    """Of such as right_phone+left_wheel: each object or location, and the hands named for it."""
    names = (*OBJECTS, *LOCATIONS)
    for part in re.sub(r"[\s_-]+", "_", label.lower()).split("+"):
        hand, _, name = part.strip("_").rpartition("_")
        if hand not in _HANDS or name not in names:
            raise ValueError(
                f"'{label}' is not such as right_phone or left_wheel; "
                f"after the hand comes one of {', '.join(names)}"
            )
        yield _HANDS[hand], name


def fuse(chances: Array, seen: Array, mistakes: Array, fusion: Fusion) -> Array:
    """`chances` ends in (views + 1, classes), late fusion's last; `seen` ends in views."""
    if fusion == "late":
        return chances[..., -1, :]
    weights = {
        "naive": np.ones(seen.shape),
        "weighted": np.ones(seen.shape) / (mistakes + 0.05),
        "bayesian": seen,
    }[fusion]
    weights = weights / weights.sum(axis=-1, keepdims=True).clip(1e-9)
    voted: Array = (weights[..., None] * chances[..., :-1, :]).sum(axis=-2)
    return voted


class HandsStage(Stage):
    def __init__(
        self, seat: str, views: Collection[str], fusion: Fusion, bundle: BundleOf[HandsCard] | None
    ) -> None:
        self._seat, self._fusion, self._card = seat, fusion, bundle.card if bundle else None
        self._views = views
        self._model: Any = None
        if bundle:
            from cabin_monitor.core.onnx import open_model  # Every process loads this module.

            self._model = open_model(bundle.read(MODEL))
        self._latest: dict[str, HandLook] = {}
        self._smoothed: dict[tuple[int, str], tuple[int, Array]] = {}

    def receive(self, source: str, sample: HandLook) -> Iterable[Sample]:
        self._latest[source] = sample
        return ()

    def tick(self, now: int) -> Iterable[Sample]:
        fresh = [one for one in self._latest.values() if now - one.stamp <= _FRESH]
        if not fresh:
            return ()
        looks = [
            [(one.view, look) for one in fresh if (look := getattr(one, side))] for side in SIDES
        ]
        learned = self._learned(looks)
        hands = tuple(self._hand(now, n, looks[n], *learned[n]) for n in (0, 1))
        working = tuple(one.view for one in fresh if one.view in self._views)
        return (Hands(now, self._seat, hands, working),)

    def _hand(
        self,
        now: int,
        side: int,
        looks: list[tuple[str, Look]],
        objects: Array | None,
        locations: Array | None,
    ) -> Hand:
        seen = [(view, look) for view, look in looks if look.visible]
        if locations is None and (
            votes := [LOCATIONS.index(look.location) for _, look in seen if look.location]
        ):
            locations = np.bincount(votes, minlength=len(LOCATIONS)) / len(votes)
        held, object_chances = self._settled(now, (side, "object"), objects, OBJECTS)
        location, location_chances = self._settled(now, (side, "location"), locations, LOCATIONS)
        if held not in {EMPTY, UNKNOWN}:
            location, location_chances = UNKNOWN, ()
        return Hand(
            SIDES[side],
            held,
            object_chances,
            location,
            location_chances,
            any(look.at_ear for _, look in seen),
            any(look.raised for _, look in seen),
            tuple(view for view, _ in seen),
            tuple(look.x for _, look in seen),
            tuple(look.y for _, look in seen),
        )

    def _settled(
        self, now: int, key: tuple[int, str], chances: Array | None, names: Sequence[str]
    ) -> tuple[str, tuple[float, ...]]:
        if chances is None:
            return UNKNOWN, ()
        stamp, earlier = self._smoothed.get(key, (now, chances))
        smoothed = chances + (earlier - chances) * math.exp(-seconds(now - stamp) / _SMOOTHING_S)
        self._smoothed[key] = now, smoothed
        return names[smoothed.argmax()] if smoothed.max() > _SURE else UNKNOWN, tuple(
            smoothed.tolist()
        )

    def _learned(
        self, looks: list[list[tuple[str, Look]]]
    ) -> list[tuple[Array | None, Array | None]]:
        if not (self._model and (card := self._card)):
            return [(None, None)] * 2
        features = np.zeros(
            (1, 2, len(card.views), self._model.get_inputs()[0].shape[3]), np.float32
        )
        present = np.zeros(features.shape[:3], np.float32)
        for side, own in enumerate(looks):
            for view, look in own:
                if view in card.views and look.features is not None:
                    place = 0, side, card.views.index(view)
                    features[place], present[place] = look.features, 1
        answers = [
            fuse(
                softmax(logits[0].astype(float)), present[0], np.array(card.mistakes), self._fusion
            )
            for logits in self._model.run(None, {"features": features, "present": present})
        ]
        return [
            (
                answers[0][side]
                if present[0, side].any() and len(card.objects[side]) > 1
                else None,
                answers[1][side]
                if present[0, side].any() and len(card.locations[side]) > 1
                else None,
            )
            for side in (0, 1)
        ]
