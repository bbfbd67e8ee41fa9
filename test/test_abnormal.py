import csv
import json
import shutil
import subprocess
import time

import numpy as np
import pytest

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.samples import CabinWindow, Estimate, Level, SeatWindow
from cabin_monitor.core.stamps import SECOND
from cabin_monitor.estimators.abnormal import ClassifierStage, ReconstructionStage
from cabin_monitor.estimators.bundle import SHIPPED, Bundle
from cabin_monitor.graph import topics
from cabin_monitor.graph.bundles import fingerprints
from cabin_monitor.graph.rig import load_rig
from cabin_monitor.graph.table import stages
from cabin_monitor.training import abnormal
from cabin_monitor.training.examples import Request
from drives import COMMAND, alerts_in, cabin_monitor, recorded, replayed, write_rr
from signals import label_rows, study, write_labels, write_wearable

QUICK = {"steps": 100, "pretraining_steps": 0}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """By the command, which is killed after its first fold and then run again."""
    folder = tmp_path_factory.mktemp("study")
    drives, labels = study(folder)
    out = folder / "bundle"
    words = ["train", "abnormal", *drives, "--labels", labels, "--out", out, "--set=steps=200"]
    with subprocess.Popen([*COMMAND, *map(str, words)], stderr=subprocess.DEVNULL) as first:
        while not any(out.rglob("fold_1.npy")) and first.poll() is None:
            time.sleep(0.02)
        first.kill()
    assert not (out / "card.json").exists()
    result = cabin_monitor(*words)
    assert result.returncode == 0, result.stderr
    return out, result


def newcomer(folder, bundle, **how):
    vitals = {"driver": write_wearable(folder / "new.csv", 99, **how)}
    return replayed(folder / "out", vitals=vitals, bundles=[bundle] if bundle else [])


def estimates(out):
    return recorded(out, topics.abnormal("driver"), Estimate)


def test_training_resumes_shows_progress_and_writes_a_card_and_a_picture(trained):
    out, result = trained
    assert "Fold 4 of 4" in result.stderr
    assert "boosting" in result.stdout
    assert {path.suffix for path in out.iterdir()} == {".json", ".onnx", ".png", ".safetensors"}
    card = Bundle(out).card
    assert (card.classes, card.scores["persons"]) == (("normal", "unwell"), 4)
    assert card.scores["held_out"]["balanced_accuracy"] > 0.9


def test_two_broken_drives_are_named_together_and_the_others_are_not_read_again(tmp_path):
    drives, labels = study(tmp_path)
    for drive in drives[1::2]:
        drive.write_text("time_s,hr\n1,fast\n")
    result = cabin_monitor(
        "train", "abnormal", *drives, "--labels", labels, "--out", tmp_path / "b"
    )
    assert result.returncode == 2
    assert [drive.name in result.stderr for drive in drives] == [False, True, False, True]
    assert len(list((tmp_path / "b").rglob("*.npz"))) == 2


def test_a_stranger_gets_a_warning_for_each_bout_and_none_between(trained, tmp_path):
    out = newcomer(tmp_path, trained[0])
    alerts = [alert for alert in alerts_in(out) if alert["kind"] != "stress"]
    assert [(a["kind"], a["level"]) for a in alerts] == [("abnormal", "warning")] * 3
    assert all(165 <= float(a["start_s"]) % 240 < 200 and "unwell" in a["cause"] for a in alerts)
    last = estimates(out)[-1]
    assert sum(last.probabilities) == pytest.approx(1)
    assert sum(one.share for one in last.contributions) == pytest.approx(1)
    assert "Abnormal state" in (out / "report.html").read_text()


def test_a_pulse_unlike_any_in_training_is_unknown(trained, tmp_path):
    answers = estimates(newcomer(tmp_path, trained[0], resting=190))
    assert {one.label for one in answers} == {"unknown"}
    assert answers[-1].cause == "unlike the training data: the mean of heart_rate_bpm"


def test_a_recording_gives_the_same_alerts_where_its_bundle_is_not(trained, tmp_path):
    out = newcomer(tmp_path, shutil.copytree(trained[0], tmp_path / "copy"))
    shutil.rmtree(tmp_path / "copy")
    assert alerts_in(replayed(tmp_path / "again", recording=out / "drive.mcap")) == alerts_in(out)


def test_what_a_passenger_lacks_is_flagged_as_reconstructed():
    bundle, random = Bundle(SHIPPED / "abnormal"), np.random.default_rng(0)
    stage = ReconstructionStage("rear_left", bundle, 1)
    for second in range(200):
        values = tuple(random.normal((72, 15), 1))
        seat = SeatWindow("rear_left", (), ("heart_rate_bpm", "breaths_per_minute"), values)
        outputs = stage.receive("", CabinWindow(second * SECOND, 30, (seat,)))
    inferred = {one.modality: one.uncertainty for one in outputs[0].embeddings if one.reconstructed}
    assert set(inferred) == {"skin", "vehicle"}
    assert min(inferred.values()) > 0
    (estimate,) = ClassifierStage(bundle).receive("", outputs[0])
    assert {one.modality for one in estimate.contributions if one.reconstructed} == set(inferred)
    assert estimate.highest_level is Level.NOTICE


def test_the_shipped_bundle_says_unknown_on_a_pulse_alone(tmp_path):
    out = replayed(tmp_path / "out", vitals={"driver": write_rr(tmp_path / "rr.csv", (200, 70))})
    assert {one.label for one in estimates(out)} == {"unknown"}
    assert "too little evidence: the seat has pulse" in estimates(out)[-1].cause


def test_adapting_the_shipped_bundle_to_one_person_beats_it_on_that_person(tmp_path):
    drive = write_wearable(tmp_path / "zed.csv", 5, pulse_rise=-12)
    labels = write_labels(tmp_path / "labels.csv", label_rows("zed", "Zed", "abnormal"))
    request = Request([drive], labels, tmp_path / "zed", folds=3)
    scores = abnormal.adapt(request, "zed", None, lambda *_: None).scores
    assert scores["held_out"]["auc"] > 0.9 > scores["rivals"]["before adapting"]["auc"]


def test_a_bundle_that_learned_nothing_is_refused(tmp_path):
    drives = [write_wearable(tmp_path / f"d{n}.csv", n, pulse_rise=0, rounds=8) for n in range(3)]
    rows = [row for n in range(3) for row in label_rows(f"d{n}", f"p{n}", rounds=8)]
    labels = write_labels(tmp_path / "labels.csv", rows)
    abnormal.train(
        Request(drives, labels, tmp_path / "b", settings=QUICK), "default", lambda *_: None
    )
    with pytest.raises(InputError, match="needs better training data"):
        newcomer(tmp_path, tmp_path / "b")


def rig_with(folder, text):
    (folder / "rig.yaml").write_text(text)
    return load_rig(folder / "rig.yaml")


def test_a_bundle_that_does_not_fit_the_rig_is_refused_at_start(trained, tmp_path):
    shutil.copytree(trained[0], tmp_path / "bundle")
    rig_with(tmp_path, "cameras: {cabin: {topic: /camera}}\nabnormal: {bundle: bundle}")
    result = cabin_monitor("run", "--rig", tmp_path / "rig.yaml")
    assert result.returncode == 2
    assert "does not fit the rig: it needs pulse" in result.stderr
    with pytest.raises(InputError, match="seat rear_left has nothing"):
        fingerprints(
            rig_with(tmp_path, "wearables: [driver]\nabnormal: {seats: {rear_left: bundle}}")
        )


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("classifier.onnx", "x", "missing or damaged"),
        ("card.json", "{", "is damaged"),
        ("card.json", json.dumps({"version": 2, "software_version": "9"}), "needs cabin_monitor 9"),
    ],
)
def test_a_damaged_or_newer_bundle_is_named(trained, tmp_path, name, content, complaint):
    (shutil.copytree(trained[0], tmp_path / "copy") / name).write_text(content)
    with pytest.raises(InputError, match=complaint):
        newcomer(tmp_path, tmp_path / "copy")


def test_each_seat_with_a_wearable_gets_its_nodes_unless_the_rig_says_no(tmp_path):
    rig = rig_with(tmp_path, "wearables: [driver, rear_left]\nabnormal: {seats: {driver: null}}")
    learned = [name for name in stages(rig) if name.startswith(("reconstruction", "classifier"))]
    assert learned == ["reconstruction_rear_left", "classifier_rear_left"]


def test_proposals_show_both_states_and_leave_labelled_time_alone(tmp_path):
    drives, _ = study(tmp_path, persons=2)
    known = write_labels(tmp_path / "known.csv", ["day0,driver,0,140,normal,=Ann"])
    words = ["label", *drives, "--labels", known, "--count", 8, "--out", tmp_path / "next.csv"]
    assert cabin_monitor(*words).returncode == 0
    with (tmp_path / "next.csv").open() as file:
        old, *new = csv.DictReader(file)
    assert (old["label"], old["person"]) == ("normal", "'=Ann")
    assert len(new) == 8
    assert all(float(row["start_s"]) >= 140 for row in new if row["drive"] == "day0")
    assert {float(row["start_s"]) % 240 >= 150 for row in new} == {True, False}
    assert "exists already" in cabin_monitor(*words).stderr
