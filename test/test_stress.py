from dataclasses import replace

import numpy as np
import pytest
import torch

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.onnx import open_model
from cabin_monitor.core.samples import Estimate
from cabin_monitor.estimators.bundle import MODEL, Bundle
from cabin_monitor.estimators.features import FeatureSpec
from cabin_monitor.graph import topics
from cabin_monitor.replay.bag_writer import BagWriter
from cabin_monitor.replay.codec import Codec
from cabin_monitor.replay.simulated import START
from cabin_monitor.simulation.people import Person
from cabin_monitor.simulation.script import SLOW
from cabin_monitor.training import scoring
from cabin_monitor.training.examples import Request
from cabin_monitor.training.models import Job
from cabin_monitor.training.stress import command
from cabin_monitor.training.stress.model import StressModel, StressRecipe
from cabin_monitor.training.stress.reductions import Placement
from drives import alerts_in, cabin_monitor, recorded, replayed, write_rr
from signals import planted, study, write_wearable

SPEC = FeatureSpec(channels={"pulse": ("a",), "skin": ("b",), "face": ("c",)}, views=("raw",))


@pytest.mark.parametrize(
    ("reduction", "fusion"),
    [
        ("pca", "early"),
        ("mds", "intermediate"),
        ("isomap", "biometric"),
        ("lle", "face"),
        ("spectral", "early"),
        ("tsne", "intermediate"),
        ("none", "intermediate"),
    ],
)
def test_each_reduction_places_a_stranger_in_torch_and_in_onnx(tmp_path, reduction, fusion):
    known, unseen = (
        replace(planted(count, seed, classes=3), spec=SPEC) for count, seed in ((300, 1), (100, 2))
    )
    model = StressModel.fit(
        known, Job(), StressRecipe(reduction=reduction, fusion=fusion, landmarks=120, steps=120)
    )
    assert scoring.balanced_accuracy(unseen.label, model.logits(unseen)) > 0.9
    model.export(tmp_path)
    feed = {"features": unseen.values, "present": unseen.present.astype(np.float32)}
    assert open_model(tmp_path / MODEL).run(None, feed)[0] == pytest.approx(
        model.logits(unseen), abs=1e-3
    )


def test_mds_on_landmarks_keeps_the_distances_between_other_points():
    points = np.random.default_rng(0).normal(size=(600, 4)) @ np.random.default_rng(1).normal(
        size=(4, 30)
    )
    placed = Placement(points[:300], "mds", 4, 100, 0)(torch.tensor(points[300:]).float()).numpy()
    lengths = [np.linalg.norm(np.diff(one, axis=0), axis=1) for one in (points[300:], placed)]
    assert np.corrcoef(lengths)[0, 1] > 0.99


def test_a_users_own_stress_bundle_is_trained_plotted_and_raises_notices(tmp_path):
    drives, labels = study(tmp_path, persons=3, trouble="High")
    result = cabin_monitor(
        "train", "stress", *drives, "--labels", labels, "--out", tmp_path / "b", "--set=steps=150"
    )
    assert "boosting" in result.stdout, result.stderr
    assert Bundle(tmp_path / "b").card.classes == ("normal", "high")
    assert (tmp_path / "b" / "embeddings.png").exists()
    out = replayed(
        tmp_path / "out",
        vitals={"driver": write_wearable(tmp_path / "x.csv", 50)},
        bundles=[tmp_path / "b"],
    )
    assert [a["level"] for a in alerts_in(out) if a["kind"] == "stress"] == ["notice"] * 3


def test_a_label_that_is_no_level_is_named(tmp_path):
    drives, labels = study(tmp_path, persons=2, trouble="cross")
    with pytest.raises(InputError, match="line 3: 'cross' is none of the levels"):
        command.train(Request(drives, labels, tmp_path / "b"), print, compare=False)


def test_the_shipped_bundle_notices_the_simulated_passengers_stress_and_nobody_elses(tmp_path):
    bag = BagWriter(tmp_path / "straps.mcap", Codec())
    seats = ("driver", "front_passenger")
    for packets in zip(*(Person(seat, SLOW, 0).vitals(START) for seat in seats), strict=True):
        for packet in packets:
            bag.write(topics.vitals(packet.seat), "cabin_monitor_msgs/msg/Vitals", packet)
    bag.close()
    (alert,) = [
        a
        for a in alerts_in(replayed(tmp_path / "out", recording=tmp_path / "straps.mcap"))
        if a["kind"] == "stress"
    ]
    assert (alert["seat"], alert["level"]) == ("front_passenger", "notice")
    assert 160 < float(alert["start_s"]) < 230


def test_a_strap_alone_gets_an_answer_once_it_has_a_baseline(tmp_path):
    out = replayed(tmp_path / "out", vitals={"driver": write_rr(tmp_path / "rr.csv", (200, 70))})
    answers = [one.label for one in recorded(out, topics.STRESS, Estimate)]
    assert (answers[0], answers[-1]) == ("unknown", "low")
