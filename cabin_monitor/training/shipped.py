"""Rebuilds the shipped bundles: python -m cabin_monitor.training.shipped DATA [NAME...]"""

import argparse
import json
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import torch

from cabin_monitor.core.errors import exit_on_bad_input
from cabin_monitor.estimators.bundle import CARD, MODEL, SHIPPED
from cabin_monitor.estimators.features import FeatureSpec
from cabin_monitor.estimators.rhythm import BEATS
from cabin_monitor.training import physionet, rhythm, stressors
from cabin_monitor.training.abnormal import abnormal_plan
from cabin_monitor.training.bundling import Plan, workshop, write_bundle
from cabin_monitor.training.fatigue import blinks
from cabin_monitor.training.ic3m.recipe import Recipe
from cabin_monitor.training.models import Job
from cabin_monitor.training.stress import wristbands
from cabin_monitor.training.stress.command import stress_plan
from cabin_monitor.training.stress.model import StressRecipe
from cabin_monitor.training.windows import Windows, cut_windows

# No raw view: a simulator's wheel and a palm electrode differ from a car's and a wrist's.
ABNORMAL_INPUTS = FeatureSpec(channels=stressors.OF_A_RIG, views=("rank", "recent"))
ABNORMAL_PLAN: Plan = replace(
    abnormal_plan(Recipe(steps=1000), stressors.CLASSES, stressors.CREDIT),
    simulated=True,
    least_auc=0.75,  # A margin for the step from the simulator to a road.
    limits="Trained in a driving simulator, where 'abnormal' is a driver answering questions or "
    "texting. It has seen no illness, no passenger and no real road.",
)
STRESS_CLASSES = ("low", "high")
STRESS_INPUTS = FeatureSpec(
    channels={name: stressors.OF_A_RIG[name] for name in ("pulse", "breathing", "skin")},
    views=("rank", "recent"),
)


def build_abnormal(data: Path, out: Path) -> None:
    drivers = stressors.read_drivers(data / "stressors_sim1")
    windows = cut_windows(drivers, ABNORMAL_INPUTS, stressors.CLASSES, 15).labelled
    with workshop(out):
        write_bundle(windows, windows.person, ABNORMAL_PLAN, out)


def build_rhythm(data: Path, out: Path) -> None:
    records = physionet.read_records(data / "cardiac_physionet", rhythm.DATABASES)
    rhythm.fit_rhythm(records, Job()).export(out / MODEL)
    _write_card(
        out,
        {
            "inputs": f"{BEATS} beat-to-beat intervals in ms, without a gap",
            "outputs": "the logit of atrial fibrillation at the last beat",
            "training_data": f"{len(records)} records of the {physionet.CREDIT}",
            "limits": "Trained on ECG intervals, not on a wrist's. Scores: docs/benchmarks.md.",
        },
    )


def build_blinks(data: Path, out: Path) -> None:
    videos = blinks.read_videos(data / "uta_rldd")
    blinks.fit_blinks(videos, Job()).export(out / MODEL)
    _write_card(
        out,
        {
            "inputs": "30 blinks: frequency, amplitude, duration and opening speed, as z-scores",
            "outputs": "the logits of alert, low vigilance and drowsy",
            "training_data": f"{len(videos)} videos of {blinks.CREDIT}",
            "limits": "Its people sat indoors, and none drove. Scores: docs/benchmarks.md.",
        },
    )


def stress_windows(data: Path) -> Windows:
    drivers = stressors.read_drivers(data / "stressors_sim1", STRESS_CLASSES)
    sitters = wristbands.read_sessions(data / "stress_predict", STRESS_CLASSES)
    return cut_windows([*drivers, *sitters], STRESS_INPUTS, STRESS_CLASSES, 15).labelled


def build_stress(data: Path, out: Path) -> None:
    windows = stress_windows(data)
    plan = replace(
        stress_plan(StressRecipe(), STRESS_CLASSES, f"{stressors.CREDIT}; {wristbands.CREDIT}"),
        simulated=True,
        least_auc=0.6,
        limits="'high' is a task given in a simulator or a laboratory, not stress that was felt.",
    )
    with workshop(out):
        write_bundle(windows, windows.person, plan, out)


def _write_card(out: Path, card: dict[str, str]) -> None:
    (out / CARD).write_text(json.dumps({"version": 1, **card}, indent=2) + "\n")


BUILDERS: dict[str, Callable[[Path, Path], None]] = {
    "abnormal": build_abnormal,
    "rhythm": build_rhythm,
    "stress": build_stress,
    "blinks": build_blinks,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of data sets; see docs/benchmarks.md")
    parser.add_argument("names", nargs="*", default=list(BUILDERS), help=", ".join(BUILDERS))
    given = parser.parse_args()
    torch.set_num_threads(1)
    for name in given.names:
        with exit_on_bad_input(), tempfile.TemporaryDirectory() as scratch:
            BUILDERS[name](given.data, Path(scratch))
            shutil.rmtree(SHIPPED / name, ignore_errors=True)
            shutil.copytree(scratch, SHIPPED / name)
            (SHIPPED / name).chmod(0o755)
        print(f"Wrote {SHIPPED / name}")


if __name__ == "__main__":
    main()
