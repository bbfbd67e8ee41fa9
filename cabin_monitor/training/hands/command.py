"""Trains a hands bundle, or fine-tunes one to a driver."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from cabin_monitor import __version__
from cabin_monitor.core.errors import InputError
from cabin_monitor.core.settings import validated
from cabin_monitor.estimators.bundle import BACKBONE, WEIGHTS
from cabin_monitor.estimators.hands import LOCATIONS, OBJECTS, HandsCard
from cabin_monitor.graph.hands import open_hands_bundle
from cabin_monitor.replay.fleet import Fleet
from cabin_monitor.replay.labels import Labels
from cabin_monitor.training.backbones import backbone
from cabin_monitor.training.bundling import Progress, digests_in, hand_over, workshop
from cabin_monitor.training.hands import examples, scoring
from cabin_monitor.training.hands.examples import Moments
from cabin_monitor.training.hands.model import HandsModel, HandsRecipe
from cabin_monitor.training.models import Job

FINE_TUNING = {"steps": 120, "learning_rate": 0.008}


def train(
    sources: Sequence[Path],
    labels: Path | None,
    out: Path,
    cache: Path,
    fleet: Fleet,
    progress: Progress,
    *,
    rig: str | None = None,
    view: str = "hands",
    settings: Mapping[str, Any] | None = None,
    base: Path | None = None,
    folds: int = 5,
    seed: int = 0,
) -> HandsCard:
    bundle = open_hands_bundle(base) if base else None
    earlier = {**bundle.card.method["recipe"], **FINE_TUNING} if bundle else {}
    recipe = validated(HandsRecipe, {**earlier, **(settings or {})}, "--set")
    if not labels and len(sources) > 1:
        raise InputError("drives need --labels; a folder of images comes alone")
    model = bundle.read(BACKBONE) if bundle else backbone(recipe.backbone, recipe.side)
    with workshop(out) as work:
        if labels:
            moments = examples.from_drives(
                sources, rig, Labels(labels, sources), model, cache, fleet, progress
            )
        else:
            moments = examples.from_images(sources[0], view, model, cache, fleet, progress)
        persons, weights = np.unique(moments.person), bundle.read(WEIGHTS) if bundle else None
        if bundle and moments.views != bundle.card.views:
            raise InputError(
                f"{base} is for the views {', '.join(bundle.card.views)}, "
                f"not {', '.join(moments.views)}"
            )
        if len(persons) < 2 and not bundle:
            raise InputError(
                f"{persons[0]} is the only person; add another, or fine-tune with --bundle"
            )

        def fit(some: Moments) -> HandsModel:
            return HandsModel.fit(
                some, Job(seed, progress=lambda done: progress("Fitting", done)), recipe, weights
            )

        logits = scoring.held_out_logits(
            moments, moments.stretch if bundle else moments.person, fit, folds, seed
        )
        views = scoring.by_view(moments, logits)
        mistakes = scoring.mistakes_of(views)
        scores = scoring.by_fusion(moments, logits, mistakes) | {
            f"view {n}": one for n, one in views.items()
        }
        if not scores["late"]:
            raise InputError("the labels need two objects, or two locations of one hand")
        if weights:
            before = HandsModel.loaded(moments, weights).logits(moments)
            scores["before fine-tuning"] = scoring.by_fusion(moments, before, mistakes)["late"]
        (files := work / "files").mkdir(exist_ok=True)
        (final := fit(moments)).export(files)
        (files / BACKBONE).write_bytes(model)
        card = HandsCard(
            software_version=__version__,
            views=moments.views,
            objects=final.classes(OBJECTS),
            locations=final.classes(LOCATIONS),
            mistakes=tuple(mistakes.tolist()),
            method={"recipe": recipe.model_dump(), "folds": folds, "seed": seed},
            training_data=f"{len(logits)} moments of {len(persons)} persons",
            scores=scores,
            limits="For cameras placed as in training."
            + " Scored on other moments of the same person." * bool(bundle),
            files=digests_in(files),
        )
        hand_over(files, card, out)
        return card
