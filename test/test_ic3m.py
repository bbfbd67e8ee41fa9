from dataclasses import replace

import numpy as np
import pytest
import torch

from cabin_monitor.core.onnx import open_model
from cabin_monitor.estimators.abnormal import CLASSIFIER, RECONSTRUCTION
from cabin_monitor.estimators.features import FeatureSpec, FeatureTrack
from cabin_monitor.training import scoring, torch_tools
from cabin_monitor.training.ic3m.losses import next_thresholds
from cabin_monitor.training.ic3m.model import Ic3m
from cabin_monitor.training.ic3m.recipe import METHODS, Recipe
from cabin_monitor.training.models import Job
from cabin_monitor.training.windows import UNLABELLED
from signals import planted

QUICK = {"steps": 120, "pretraining_steps": 20}


def few_labels(windows):
    return replace(windows, label=np.where(np.arange(len(windows)) < 60, windows.label, UNLABELLED))


@pytest.mark.parametrize("method", METHODS)
def test_every_method_learns_four_classes_from_few_labels(method):
    model = Ic3m.fit(few_labels(planted(600, 1)), Job(), Recipe(**QUICK | METHODS[method]))
    unseen = planted(300, 2)
    assert scoring.balanced_accuracy(unseen.label, model.logits(unseen)) > 0.9


@pytest.fixture(scope="module")
def model():
    return Ic3m.fit(few_labels(planted(600, 1)), Job(), Recipe(steps=300, pretraining_steps=0))


@torch.no_grad()
def test_a_missing_modality_is_reconstructed_far_better_than_by_its_mean(model):
    unseen = planted(300, 2)
    features, present = torch.tensor(unseen.values), torch.ones(300, 3)
    truth = model.network.reconstruct(features, present)[0][:, 0]
    present[:, 0] = 0
    filled, uncertainty = model.network.reconstruct(features, present)
    error = (filled[:, 0] - truth).square().mean().sqrt()
    assert error < 0.6 * (truth - truth.mean(0)).square().mean().sqrt()
    assert 0.5 < uncertainty[:, 0].mean() / error < 2
    assert not uncertainty[:, 1:].any()


def test_onnx_gives_what_torch_gives(model, tmp_path):
    model.export(tmp_path)
    windows = planted(50, 3).keeping(np.random.default_rng(0).random((50, 3)) < [0.5, 0.5, 1])
    present = windows.present.astype(np.float32)
    feed = {"features": windows.values, "present": present}
    filled, _ = open_model(tmp_path / RECONSTRUCTION).run(None, feed)
    (logits,) = open_model(tmp_path / CLASSIFIER).run(
        None, {"embeddings": filled, "present": present}
    )
    assert logits == pytest.approx(model.logits(windows), abs=1e-4)


def test_a_run_that_is_stopped_and_resumed_ends_where_an_unbroken_one_does(tmp_path, monkeypatch):
    monkeypatch.setattr(torch_tools, "_CHECKPOINT_EVERY_S", 0)
    windows, recipe = few_labels(planted(200, 1)), Recipe(**METHODS["ic3m"], steps=70)

    def stop(done):
        if done > 0.6:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Ic3m.fit(windows, Job(0, tmp_path / "state.pt", stop), recipe)
    heard = []
    resumed = Ic3m.fit(windows, Job(0, tmp_path / "state.pt", heard.append), recipe)
    assert min(heard) > 0.55
    assert resumed.logits(windows) == pytest.approx(
        Ic3m.fit(windows, Job(), recipe).logits(windows)
    )


def test_a_rare_class_gets_a_lower_threshold_that_never_falls_to_a_guess():
    recipe, unsure = Recipe(thresholds="adaptive"), torch.full((5, 2), 0.5)
    common, rare = next_thresholds(recipe, torch.tensor([85.0, 15]), unsure, torch.ones(2))
    divergence = 0.85 * np.log(1.7) + 0.15 * np.log(0.3)
    assert (common, rare) == pytest.approx((0.95, 0.15 + 0.95 - divergence))
    counts = torch.tensor([1000.0] + [1] * 19)
    assert next_thresholds(recipe, counts, torch.full((5, 20), 0.05), torch.ones(20)).min() > 0.5


def test_no_person_is_in_two_folds():
    windows = planted(200, 1)
    folds = scoring.folds_by(windows.person, windows.label, 4, 0)
    assert (np.sum(folds, axis=0) == 1).all()
    assert not any(set(windows.person[fold]) & set(windows.person[~fold]) for fold in folds)


def test_a_baseline_is_the_persons_own_past_and_the_next_person_starts_afresh():
    track = FeatureTrack(FeatureSpec(channels={"pulse": ("bpm",)}, views=("rank", "recent")))

    def sit(seconds, bpm):
        for _ in range(seconds):
            track.push(*((["bpm"], [bpm]) if bpm else ((), ())))
        return track.features()

    assert not sit(40, 60).present.any()
    sit(600, 60)
    rank, rise = sit(30, 80).values[0, [0, 7]]
    assert (rank, rise) == (1, 20)
    sit(400, None)
    assert not sit(40, 95).present.any()
