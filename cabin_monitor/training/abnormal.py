"""Trains a bundle for the abnormal state on a user's drives, or adapts one to a person."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.samples import Kind
from cabin_monitor.core.settings import validated
from cabin_monitor.estimators.bundle import SHIPPED, Bundle, Card
from cabin_monitor.replay.labels import Labels
from cabin_monitor.training import examples
from cabin_monitor.training.bundling import Plan, Progress, workshop, write_bundle
from cabin_monitor.training.examples import Request
from cabin_monitor.training.ic3m.model import Ic3m
from cabin_monitor.training.ic3m.recipe import METHODS, SPOT_CHECKS, Recipe
from cabin_monitor.training.windows import cut_windows

NORMAL = "normal"
# Short and gentle, so that a few minutes of one person do not erase everybody else.
_ADAPTING = {"steps": 150, "learning_rate": 0.002, "pretraining_steps": 0, "neighbours_s": 0}


def abnormal_plan(recipe: Recipe, classes: Sequence[str], training_data: str) -> Plan:
    return Plan(
        kind=Kind.ABNORMAL,
        learner=partial(Ic3m.fit, recipe=recipe),
        method={"recipe": recipe.model_dump()},
        alerting=[name for name in classes if name != NORMAL],
        training_data=training_data,
    )


def train(request: Request, method: str, progress: Progress) -> Card:
    if method not in METHODS:
        raise InputError(f"--method must be one of {', '.join(METHODS)}")
    labels = Labels(request.labels, request.drives)
    spots = all(row.end_s - row.start_s == request.window_s for row in labels.rows if row.label)
    settings = {**(SPOT_CHECKS if spots else {}), **METHODS[method], **request.settings}
    recipe = validated(Recipe, settings, "--set")
    found = examples.classes_in(labels)
    if NORMAL not in found or len(found) < 2:
        raise InputError(
            f"{labels.path} needs the label '{NORMAL}' and another; it has: {', '.join(found)}"
        )
    examples.require_two_persons(labels, found)
    classes = sorted(found, key=lambda name: name != NORMAL)
    with workshop(request.out) as work:
        windows = examples.signal_windows(request, labels, classes, work, progress)
        plan = request.applied_to(abnormal_plan(recipe, classes, request.described()))
        return write_bundle(windows, windows.person, plan, request.out, progress)


def adapt(request: Request, person: str, folder: Path | None, progress: Progress) -> Card:
    base = Bundle(folder or SHIPPED / Kind.ABNORMAL)
    card = base.card
    if card.kind is not Kind.ABNORMAL:
        raise InputError(f"{base.folder} estimates {card.kind}, not {Kind.ABNORMAL}")
    recipe = validated(Recipe, {**card.method["recipe"], **_ADAPTING, **request.settings}, "--set")
    labels = Labels(request.labels, request.drives)
    examples.classes_in(labels)
    own = [row for row in labels.rows if row.person.casefold() == person.casefold()]
    if not own:
        raise InputError(f"{labels.path} does not name the person {person}")
    for row in own:
        if row.label not in {"", *card.classes}:
            raise labels.error(
                row.line, f"the bundle knows {', '.join(card.classes)}, not '{row.label}'"
            )
    labels.rows = [row if row in own else row._replace(label="") for row in labels.rows]
    with workshop(request.out) as work:
        timelines = examples.gather(
            request.drives, request.rig, labels, work, request.fleet, progress
        )
        windows = cut_windows(timelines, card.inputs, card.classes, card.inputs.window_s // 2)
        windows = windows[windows.person == own[0].person]
        groups = examples.stretches(windows)
        examples.require_two_groups(windows, groups, f"stretches of {person}'s time")
        plan = replace(
            abnormal_plan(
                recipe, card.classes, f"{card.training_data}; then {request.described()}"
            ),
            learner=partial(Ic3m.fit, recipe=recipe, base=base),
            method={"recipe": recipe.model_dump(), "adapted_from": base.fingerprint},
            limits="For one person, and scored on other stretches of that person's drives.",
            rivals={"before adapting": lambda some, _: Ic3m.untrained(some, recipe, base)},
            folds=request.folds,
            seed=request.seed,
            simulated=request.simulated or card.simulated,
        )
        return write_bundle(windows, groups, plan, request.out, progress)
