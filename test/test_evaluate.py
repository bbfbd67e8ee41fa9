import json
import os
import shutil
import signal
from pathlib import Path

import pytest

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.resources import shipped
from cabin_monitor.replay.evaluation.run import Question, evaluate
from cabin_monitor.replay.fleet import Failure, Fleet
from cabin_monitor.vision.stage import FaceStage
from drives import AHEAD, alerts_in, cabin_monitor, dashcam, write_rr, write_video
from signals import write_labels

HERE = Fleet(workers=1)


@pytest.fixture
def fleet(tmp_path):
    """Ann's racing pulse is found, Bo's slow one is too brief, and Cy's was never labelled."""
    pulses = {
        "ann": [(30, 70), (30, 150), (30, 70)],
        "bo": [(30, 70), (8, 35), (52, 70)],
        "cy": [(20, 70), (25, 150), (45, 70)],
    }
    drives = [write_rr(tmp_path / f"{name}.csv", *stretches) for name, stretches in pulses.items()]
    rows = [
        "ann,driver,30,60,pulse_high,Ann",
        "bo,driver,30,38,Pulse low,<b>Bo</b>",
        "cy,driver,0,90,normal,=1+1",
    ]
    return drives, write_labels(tmp_path / "labels.csv", rows)


def test_hits_misses_and_false_alerts_are_counted_by_kind_and_person(fleet, tmp_path):
    found = evaluate(Question(*fleet), tmp_path / "out", fleet=HERE)
    high, everything = found["kinds"]["pulse_high"], found["kinds"]["all"]
    assert (high["recall"], high["precision"], found["kinds"]["pulse_low"]["recall"]) == (1, 0.5, 0)
    assert high["delay_s"] == pytest.approx(11.5, abs=1)
    assert everything["false_per_hour"] == pytest.approx(3600 / 270, rel=0.01)
    assert everything["recall_95"] == [0, 1]
    assert [found["persons"][name]["false_alerts"] for name in ("Ann", "=1+1")] == [0, 1]
    page = (tmp_path / "out" / "evaluation.html").read_text()
    assert (page.count('href="#moment-'), page.count('id="moment-'), "<b>Bo" in page) == (
        2,
        2,
        False,
    )


def test_two_policies_are_compared_and_a_threshold_is_swept(fleet, tmp_path):
    (tmp_path / "quick.yaml").write_text("pulse: {beyond_limit: {after_s: 2}}")
    question = Question(
        *fleet, other_policy=tmp_path / "quick.yaml", sweep="pulse.high_bpm=140,160"
    )
    found = evaluate(question, tmp_path / "out", fleet=HERE)
    assert found["other_less_base"]["all"]["recall"] == 0.5
    assert found["other_less_base"]["pulse_high"]["delay_s"] == pytest.approx(-8, abs=0.5)
    assert [kinds["pulse_high"]["recall"] for kinds in found["sweep"].values()] == [1, 0]


def test_the_exit_code_tells_a_failed_gate_from_a_bad_drive_and_the_rest_finish(fleet, tmp_path):
    drives, labels = fleet
    words = ["evaluate", *drives, "--labels", labels, "--out", tmp_path / "out", "--workers", 1]
    assert cabin_monitor(*words, "--require", "pulse_high.recall>=0.9").returncode == 0
    assert cabin_monitor(*words, "--require", "recall>=0.9").returncode == 1
    (tmp_path / "torn.mcap").write_bytes(b"torn")
    result = cabin_monitor(*words, tmp_path / "torn.mcap")
    assert (result.returncode, "Left out torn" in result.stdout) == (3, True)
    assert list(json.loads((tmp_path / "out" / "evaluation.json").read_text())["drives"]) == [
        "ann",
        "bo",
        "cy",
    ]


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"sweep": "pulse.hihg_bpm=1"}, "did you mean 'high_bpm'"),
        ({"gates": ["recal>1"]}, "--require takes"),
    ],
)
def test_a_wrong_question_is_refused_before_any_work(fleet, tmp_path, changes, complaint):
    with pytest.raises(InputError, match=complaint):
        evaluate(Question(*fleet, **changes), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_another_policy_or_bundle_is_scored_without_touching_the_video(tmp_path, monkeypatch):
    video = write_video(
        tmp_path / "nod.mkv",
        (1.5, dashcam()),
        (2, dashcam(AHEAD._replace(eyes_open=0))),
        (1, dashcam()),
    )
    labels = write_labels(tmp_path / "l.csv", ["nod,driver,1.5,3.5,microsleep,Ann"])
    assert evaluate(Question([video], labels), tmp_path / "out")["kinds"]["all"]["recall"] == 1
    monkeypatch.setattr(FaceStage, "receive", None)
    (tmp_path / "lax.yaml").write_text("eyes_closed: {microsleep: {after_s: 2.5}}")
    assert (
        evaluate(Question([video], labels, policy=tmp_path / "lax.yaml"), tmp_path / "out")[
            "kinds"
        ]["all"]["recall"]
        == 0
    )
    for tape in (tmp_path / "out" / "cache").glob("*.json"):
        tape.unlink()  # As a new bundle does.
    assert evaluate(Question([video], labels), tmp_path / "out")["kinds"]["all"]["recall"] == 1


def test_the_demo_scores_as_its_script_says_with_the_alerts_that_replay_gives(
    demo_results, tmp_path
):
    labels = tmp_path / "events.csv"
    shutil.copy(shipped("rosbags/events.csv"), labels)
    everything = evaluate(Question([demo_results / "drive.mcap"], labels), tmp_path / "out")[
        "kinds"
    ]["all"]
    assert (everything["recall"], everything["false_alerts"]) == (1, 0)
    assert everything["true_alerts"] == len(alerts_in(demo_results))


def die_once(item):
    """The worker that first takes 3 is killed, and every worker that takes 5."""
    number, folder = item
    if number == 5 or (number == 3 and not Path(folder, "died").exists()):
        Path(folder, "died").touch() if number == 3 else None
        os.kill(os.getpid(), signal.SIGKILL)
    return number**2


def test_a_killed_process_costs_only_the_item_that_kills_it_every_time(tmp_path):
    outcomes = dict(Fleet(workers=2).run(die_once, [(n, tmp_path) for n in range(7)]))
    assert [outcomes[n] for n in range(7)] == [
        0,
        1,
        4,
        9,
        16,
        Failure("its worker process died"),
        36,
    ]


def test_a_dask_cluster_gives_the_serial_results_though_a_worker_is_killed(fleet, tmp_path):
    distributed = pytest.importorskip("distributed")
    serial = evaluate(Question(*fleet), tmp_path / "serial", fleet=HERE)
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with distributed.LocalCluster(
        **options, scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    ) as cluster:
        victims = [worker.pid for worker in cluster.workers.values()]

        def kill_both(_):
            while victims:
                os.kill(victims.pop(), signal.SIGKILL)

        remote = evaluate(
            Question(*fleet),
            tmp_path / "dask",
            None,
            Fleet(cluster=cluster.scheduler_address),
            kill_both,
        )
    assert remote == serial
