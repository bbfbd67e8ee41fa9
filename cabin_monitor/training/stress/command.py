"""Trains a stress bundle on a user's drives."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import get_args

from cabin_monitor.core.samples import Kind
from cabin_monitor.core.settings import validated
from cabin_monitor.estimators.bundle import Card
from cabin_monitor.replay.labels import Labels
from cabin_monitor.training import examples
from cabin_monitor.training.bundling import Plan, Progress, workshop, write_bundle
from cabin_monitor.training.examples import Request
from cabin_monitor.training.stress.model import StressModel, StressRecipe
from cabin_monitor.training.stress.reductions import Reduction

_LEVELS = (
    ("low", "0", "none", "no_stress", "normal", "calm", "rest"),
    ("medium", "1", "moderate"),
    ("high", "2", "stress", "stressed"),
)


def stress_plan(recipe: StressRecipe, classes: Sequence[str], training_data: str) -> Plan:
    return Plan(
        kind=Kind.STRESS,
        learner=partial(StressModel.fit, recipe=recipe),
        method={"recipe": recipe.model_dump()},
        alerting=classes[-1:],
        training_data=training_data,
    )


def train(request: Request, progress: Progress, *, compare: bool) -> Card:
    recipe = validated(StressRecipe, dict(request.settings), "--set")
    labels = Labels(request.labels, request.drives)
    classes = examples.ordered_classes(labels, _LEVELS)
    with workshop(request.out) as work:
        windows = examples.signal_windows(request, labels, classes, work, progress)
        plan = request.applied_to(stress_plan(recipe, classes, request.described()))
        alone = ["biometric"] * bool({"pulse", "breathing", "skin"} & set(windows.spec.modalities))
        fusions = ["intermediate", "early", *alone, *{"face"} & set(windows.spec.modalities)]
        others = {
            f"{reduction}, {fusion}": partial(
                StressModel.fit,
                recipe=recipe.model_copy(update={"reduction": reduction, "fusion": fusion}),
            )
            for reduction in get_args(Reduction)
            for fusion in (fusions if compare else ())
        }
        return write_bundle(
            windows,
            windows.person,
            replace(plan, rivals=plan.rivals | others),
            request.out,
            progress,
        )
