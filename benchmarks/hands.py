"""Hands on State Farm's photos, five folds by driver. The set is for evaluation only.

There is no labelled set of several views, so four are made from each photo: the whole, its left
and its right two thirds, and a dark, grey, blurred copy. They share one camera's angle.
"""

import argparse
import csv
import tempfile
import time
from dataclasses import replace
from itertools import product
from pathlib import Path

import cv2
import numpy as np
import torch

from cabin_monitor.core.jpeg import decompress
from cabin_monitor.core.samples import Frame
from cabin_monitor.core.stamps import SECOND
from cabin_monitor.estimators.bundle import WEIGHTS
from cabin_monitor.replay.fleet import Fleet
from cabin_monitor.training import scoring as folds
from cabin_monitor.training.backbones import backbone
from cabin_monitor.training.hands import examples, scoring
from cabin_monitor.training.hands.command import FINE_TUNING
from cabin_monitor.training.hands.examples import Moments
from cabin_monitor.training.hands.model import HandsModel, HandsRecipe
from cabin_monitor.training.models import Job
from cabin_monitor.vision.embedding import Backbone
from cabin_monitor.vision.hands.settings import HandViewSettings
from cabin_monitor.vision.hands.view import HandViewStage
from cabin_monitor.vision.models import ensure_models

# The set labels activities. The hands' labels follow from them, and are not checked photo by photo.
LABELS = {
    "c0": "right_wheel+left_none",
    "c1": "right_phone+left_none",
    "c2": "right_phone+left_none",
    "c3": "left_phone+right_wheel",
    "c4": "left_phone+right_wheel",
    "c5": "right_radio+left_none",
    "c6": "beverage",
    "c7": "right_air+left_none",
    "c8": "none",
    "c9": "none",
}
VIEWS = {
    "whole": lambda image: image,
    "left": lambda image: image[:, :430],
    "right": lambda image: image[:, 210:],
    "dark": lambda image: cv2.blur(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) // 5, (5, 5)),
}


def laid_out(given: argparse.Namespace, view: str) -> Path:
    """As `train hands` takes them."""
    with given.manifest.open(newline="") as file:
        for row in csv.DictReader(file):
            path = given.work / view / row["driver"] / LABELS[row["label"]] / Path(row["path"]).name
            if not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                cv2.imwrite(str(path), VIEWS[view](cv2.imread(str(given.photos / row["path"]))))
    return given.work / view


def embedded(given: argparse.Namespace, recipe: HandsRecipe, view: str = "whole") -> Moments:
    model = backbone(recipe.backbone, recipe.side)
    return examples.from_images(
        laid_out(given, view), view, model, given.work / "cache", Fleet(), lambda *_: None
    )


def late(moments: Moments, logits: np.ndarray) -> dict[str, float]:
    return scoring.by_fusion(moments, logits, np.zeros(len(moments.views)))["late"]


def backbones(given: argparse.Namespace) -> None:
    for recipe in (HandsRecipe(), HandsRecipe(backbone="resnet50", side=224)):
        moments, network = embedded(given, recipe), Backbone(backbone(recipe.backbone, recipe.side))
        began = time.process_time()
        network.embed(np.zeros((10, recipe.side, recipe.side, 3)))
        cost_ms, began = (time.process_time() - began) * 100, time.process_time()
        logits = scoring.held_out_logits(
            moments, moments.person, lambda some, r=recipe: HandsModel.fit(some, Job(), r), 5, 0
        )
        unseen = np.isin(moments.person, np.unique(moments.person)[1::2])
        print(
            recipe.backbone,
            f"{cost_ms:.1f} ms a crop, {(time.process_time() - began) / 5:.1f} s a head",
        )
        print(f"  a body in {moments.present.mean():.1%}", late(moments, logits))
        print("  never developed on", late(moments[unseen], logits[unseen]), flush=True)


def fine_tuning(given: argparse.Namespace) -> None:
    """On two photos per label of each held-out driver; scored on that driver's others."""
    moments, recipe = embedded(given, HandsRecipe()), HandsRecipe()
    kinds = np.unique(moments.targets, axis=0, return_inverse=True)[1].ravel()
    keys = [f"{person} {kind}" for person, kind in zip(moments.person, kinds, strict=True)]
    guided = np.array([keys[:n].count(key) < 2 for n, key in enumerate(keys)])
    before, after = np.zeros((2, len(kinds), 2, 2, 9))
    for held_out in folds.folds_by(moments.person, kinds, 5, 0):
        with tempfile.TemporaryDirectory() as scratch:
            (model := HandsModel.fit(moments[~held_out], Job(), recipe)).export(Path(scratch))
            weights = Path(scratch, WEIGHTS).read_bytes()
        before[held_out] = model.logits(moments[held_out])
        for own in (moments.person == person for person in np.unique(moments.person[held_out])):
            tuned = HandsModel.fit(
                moments[own & guided], Job(), recipe.model_copy(update=FINE_TUNING), weights
            )
            after[own] = tuned.logits(moments[own])
    print(
        "before",
        late(moments[~guided], before[~guided]),
        "after",
        late(moments[~guided], after[~guided]),
    )


def rules(given: argparse.Namespace) -> None:
    """The zones were drawn once, around the wheel and the radio in the first driver's photos."""
    zones = {"wheel": (0.68, 0.15, 1, 0.62), "radio": (0.8, 0.62, 1, 1)}
    stage = HandViewStage("", HandViewSettings(zones=zones), ensure_models(), 1, None)
    right, phones = {}, {}
    for path in sorted(laid_out(given, "whole").rglob("*.jpg"))[::2]:
        look, label = stage.still(cv2.imread(str(path))), path.parent.name
        phones.setdefault("phone" in label, []).append(
            any(one and one.at_ear for one in (look.left, look.right))
        )
        for place in (place for place in ("wheel", "radio", "air") if f"right_{place}" in label):
            right.setdefault(place, []).append(bool(look.right and look.right.location == place))
    print(f"right hand's location {np.mean([np.mean(one) for one in right.values()]):.3f}")
    print(
        f"hand at the ear: {np.mean(phones[True]):.3f} of phones, "
        f"{np.mean(phones[False]):.3f} of the rest"
    )


def views(given: argparse.Namespace) -> None:
    parts = [embedded(given, HandsRecipe(), view) for view in VIEWS]
    moments = replace(
        parts[0], views=tuple(VIEWS), features=np.concatenate([one.features for one in parts], 2)
    )
    held_outs = folds.folds_by(moments.person, np.zeros(len(moments.person), int), 5, 0)
    models = [HandsModel.fit(moments[~held_out], Job(), HandsRecipe()) for held_out in held_outs]
    order, mistakes = (
        np.random.default_rng(0).random((len(moments.person), 4)).argsort(axis=1),
        None,
    )
    for missing in range(4):
        features = np.where((order < missing)[:, None, :, None], np.nan, moments.features)
        thinned, logits = replace(moments, features=features), np.zeros((len(order), 2, 5, 9))
        for held_out, model in zip(held_outs, models, strict=True):
            logits[held_out] = model.logits(thinned[held_out])
        singles = scoring.by_view(thinned, logits)
        mistakes = scoring.mistakes_of(singles) if mistakes is None else mistakes
        row = singles | scoring.by_fusion(thinned, logits, mistakes)
        print(
            f"{missing / 4:.0%} missing:",
            *(f"{n} {s['object']:.2f}/{s['right location']:.2f};" for n, s in row.items()),
        )


def cost(given: argparse.Namespace) -> None:
    """Four views at 5 Hz for 10 s, from JPEG to features. Each photo stays for 2 s."""
    recipe, photos = HandsRecipe(), sorted(laid_out(given, "whole").rglob("*.jpg"))
    model = backbone(recipe.backbone, recipe.side)
    for name, jolt_px in (("resting", 0), ("moving in every frame", 12)):
        stages = [
            HandViewStage(view, HandViewSettings(), ensure_models(), SECOND // 5, model)
            for view in VIEWS
        ]
        began, seen = time.process_time(), 0
        for step, (number, stage) in product(range(50), enumerate(stages)):
            pixels = decompress(photos[300 * number + step // 10].read_bytes())
            frame = Frame(step * SECOND // 5, np.roll(pixels, jolt_px * (step % 2), axis=1))
            seen += sum(look.right is not None for look in stage.receive("", frame))
        spent = (time.process_time() - began) / 10
        print(f"{name}: {spent:.2f} of a core, with a body in {seen} of 200 frames")


def main() -> None:
    parts = {part.__name__: part for part in (cost, backbones, fine_tuning, rules, views)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("manifest", type=Path, help="with the columns path, label and driver")
    parser.add_argument("work", type=Path, help="a folder for the made views and the embeddings")
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    given = parser.parse_args()
    torch.set_num_threads(1)
    for part in given.parts:
        parts[part](given)


if __name__ == "__main__":
    main()
