"""Labelled moments of both hands in every view, from folders of images or from drives."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.files import signature
from cabin_monitor.core.pixels import Array
from cabin_monitor.core.samples import HandLook
from cabin_monitor.core.stamps import SECOND, seconds
from cabin_monitor.estimators.hands import EMPTY, LOCATIONS, OBJECTS, meanings
from cabin_monitor.graph.hands import view_nodes
from cabin_monitor.graph.rig import Rig
from cabin_monitor.graph.specs import Mode, StageSpec
from cabin_monitor.replay.anonymize.picture import SUFFIXES, read_picture
from cabin_monitor.replay.drive import Drive, open_path
from cabin_monitor.replay.fleet import Fleet, rig_for_workers
from cabin_monitor.replay.labels import Labels
from cabin_monitor.replay.offline import samples_on
from cabin_monitor.training.cache import cached, stored_model
from cabin_monitor.vision.hands.settings import HandViewSettings
from cabin_monitor.vision.hands.view import HandViewStage
from cabin_monitor.vision.models import ensure_models

UNTOLD = -1
_STEP, _PHOTOS_PER_TASK = SECOND // 2, 100
Progress = Callable[[str, float], None]


@dataclass(frozen=True)
class Moments:
    views: tuple[str, ...]
    features: Array  # moments by hands by views by values; NaN where a view saw nobody
    targets: Array  # per moment: each hand's object, each hand's location, an object in either
    person: Array
    stretch: Array  # Moments of one stretch are nearly the same picture.

    def __getitem__(self, rows: Array) -> "Moments":
        return Moments(
            self.views,
            self.features[rows],
            self.targets[rows],
            self.person[rows],
            self.stretch[rows],
        )

    @property
    def seen(self) -> Array:
        return np.asarray(self.present.any(axis=(1, 2)))

    @property
    def present(self) -> Array:
        present: Array = np.isfinite(self.features[..., 0])
        return present


def targets_of(label: str) -> Array:
    """From such as right_phone+left_wheel. A hand that is somewhere holds nothing."""
    targets = np.full(5, UNTOLD)
    for named, name in meanings(label):
        hands = list(named or (0, 1))
        if name in LOCATIONS:
            targets[:2][hands], targets[2:4][hands] = OBJECTS.index(EMPTY), LOCATIONS.index(name)
        elif named or name == EMPTY:
            targets[:2][hands] = OBJECTS.index(name)
        else:
            targets[4] = OBJECTS.index(name)
    return targets


def from_images(
    folder: Path, view: str, backbone: bytes, cache: Path, fleet: Fleet, progress: Progress
) -> Moments:
    """FOLDER/PERSON/LABEL/IMAGE"""
    paths = sorted(path for path in folder.glob("*/*/[!.]*") if path.suffix.lower() in SUFFIXES)
    if not paths:
        raise InputError(
            f"{folder} holds no images as PERSON/LABEL/IMAGE; scores are split by person"
        )
    try:
        targets = np.array([targets_of(path.parent.name) for path in paths])
    except ValueError as error:
        raise InputError(f"{folder}: the folder {error}") from error
    ensure_models()  # Once, and not by every worker at the same time.
    whole = [path.absolute() for path in paths]
    batches = fleet.every(
        partial(_photos_embedded, stored_model(cache, backbone), cache.absolute()),
        [whole[n : n + _PHOTOS_PER_TASK] for n in range(0, len(whole), _PHOTOS_PER_TASK)],
        partial(progress, "Embedding the images"),
    )
    rows = [[pair] for batch in batches for pair in batch]
    persons = np.array([path.parent.parent.name for path in paths])
    return Moments((view,), _stacked(rows), targets, persons, np.arange(len(paths)) // 3)


def _photos_embedded(backbone: Path, cache: Path, paths: Sequence[Path]) -> list[Array]:
    @functools.cache
    def stage() -> HandViewStage:
        return HandViewStage("", HandViewSettings(), ensure_models(), 1, backbone.read_bytes())

    def look(path: Path) -> dict[str, Array]:
        return {"features": _pair(stage().still(read_picture(path)[1]))}

    return [
        cached(cache, f"{signature(path)} {backbone.name}", partial(look, path))["features"]
        for path in paths
    ]


def from_drives(
    drives: Sequence[Path],
    rig: str | None,
    labels: Labels,
    backbone: bytes,
    cache: Path,
    fleet: Fleet,
    progress: Progress,
) -> Moments:
    found: list[tuple[dict[str, Array], Array, str, int]] = []
    read = fleet.every(
        partial(
            _drive_embedded, rig_for_workers(rig), stored_model(cache, backbone), cache.absolute()
        ),
        [path.absolute() for path in drives],
        partial(progress, "Embedding the drives"),
    )
    for number, (path, (own, seen)) in enumerate(zip(drives, read, strict=True)):
        found += _labelled(seen, labels, path, own.hands.seat, own.seats, 10**6 * number)
    if not found:
        raise InputError(f"no row of {labels.path} covers a frame of the hands' seat")
    views = tuple(sorted({view for by_view, *_ in found for view in by_view}))
    by_views, targets, persons, stretches = zip(*found, strict=True)
    features = _stacked(
        [[by_view.get(view, np.empty((2, 0))) for view in views] for by_view in by_views]
    )
    return Moments(views, features, np.array(targets), np.array(persons), np.array(stretches))


def _drive_embedded(
    rig: str | None, backbone: Path, cache: Path, path: Path
) -> tuple[Rig, dict[str, Array]]:
    drive = open_path(path, rig)
    if not drive.rig.hands.views:
        raise InputError(f"{path} has no hand views; name them in a rig, and give --rig")
    placing = drive.rig.hands.model_dump_json(include={"views"})
    key = f"{signature(path)} {placing} {backbone.name}"
    if not (seen := cached(cache, key, partial(_looks, drive, backbone))):
        raise InputError(f"{path} holds no frame of a hand view; hands train on raw drives")
    return drive.rig, seen


def _looks(drive: Drive, backbone: Path) -> dict[str, Array]:
    specs = view_nodes(drive.rig, Mode.OFFLINE, backbone.read_bytes)
    nodes = [spec for spec in specs if isinstance(spec, StageSpec)]
    stream = samples_on(drive, {spec.outputs[0].name for spec in nodes}, nodes)
    looks = (one for _, one in stream if isinstance(one, HandLook))
    return {f"{(one.stamp - drive.start) // _STEP} {one.view}": _pair(one) for one in looks}


def _labelled(
    seen: dict[str, Array], labels: Labels, path: Path, seat: str, seats: Sequence[str], first: int
) -> Iterator[tuple[dict[str, Array], Array, str, int]]:
    by_step: dict[int, dict[str, Array]] = {}
    for key, pair in seen.items():
        number, view = key.split(" ", 1)
        by_step.setdefault(int(number), {})[view] = pair
    rows = [
        row
        for row in labels.of_drive(path, seats, seconds((max(by_step) + 2) * _STEP))
        if row.label and row.seat == seat
    ]
    told: dict[int, tuple[Array, str]] = {}
    for row in rows:
        try:
            targets = targets_of(row.label)
        except ValueError as error:
            raise labels.error(row.line, str(error)) from error
        if not row.person:
            raise labels.error(row.line, "it names no person, and scores are split by person")
        for step in range(round(row.start_s * SECOND / _STEP), round(row.end_s * SECOND / _STEP)):
            earlier = told.get(step, (targets, ""))[0]
            if ((earlier != targets) & (np.minimum(earlier, targets) != UNTOLD)).any():
                raise labels.error(
                    row.line, "it overlaps a row that says otherwise of the same hand"
                )
            told[step] = np.maximum(earlier, targets), row.person
    for step in sorted(told.keys() & by_step.keys()):
        yield by_step[step], *told[step], first + step // 4


def _pair(look: HandLook) -> Array:
    hands = [hand.features for hand in (look.left, look.right) if hand]
    return np.array(hands, np.float16) if hands else np.empty((2, 0))


def _stacked(rows: list[list[Array]]) -> Array:
    width = max(pair.shape[1] for row in rows for pair in row)
    if not width:
        raise InputError("no view shows a person's head and shoulders")
    blank = np.full((2, width), np.nan, np.float16)
    return np.array([[pair if pair.size else blank for pair in row] for row in rows]).transpose(
        0, 2, 1, 3
    )
