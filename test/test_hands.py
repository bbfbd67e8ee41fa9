import csv

import cv2
import numpy as np
import pytest
import yaml

from cabin import ATTENTIVE, Cabin
from cabin_monitor.core.errors import InputError
from cabin_monitor.core.samples import Frame, Gaze, Hand, HandLook, Hands, Look
from cabin_monitor.core.stamps import SECOND
from cabin_monitor.estimators.hands import HandsStage, fuse
from cabin_monitor.graph.hands import open_hands_bundle
from cabin_monitor.graph.rig import load_rig
from cabin_monitor.graph.viewers import viewer_table
from cabin_monitor.replay import simulated
from cabin_monitor.replay.bag_reader import Bag
from cabin_monitor.simulation.hand_views import film_hands
from cabin_monitor.simulation.people import Person
from cabin_monitor.simulation.script import HANDS, Act, Event, Script
from cabin_monitor.vision.hands.settings import HandViewSettings
from cabin_monitor.vision.hands.view import HandViewStage
from cabin_monitor.vision.models import ensure_models
from drives import (
    DEMO_BAG,
    alerts_in,
    cabin_monitor,
    faces_in,
    kinds_in,
    pixels_of,
    recorded,
    replayed,
)

WHEEL, LAP, UNSEEN = {"location": "wheel"}, {"location": "lap"}, {}
AT_EAR, RAISED = {"at_ear": True, "location": "air"}, {"raised": True, "location": "air"}
LOOKING_DOWN = ATTENTIVE | {"gaze": Gaze.DOWN}
GUIDED = Script(
    12,
    [Event("driver", 4, 8, Act.HANDS_IN_LAP), Event("driver", 8, 13, Act.PHONE_AT_EAR)],
    "simulator_hands",
)
GUIDE = [(0, 3.5, "both_wheel"), (4.5, 7.5, "Both lap"), (8.5, 12, "right_phone+left_wheel")]


def test_a_call_is_an_alert_and_a_scratched_ear_is_not():
    cabin = Cabin().drive(2, hands=(WHEEL, AT_EAR)).drive(3, hands=(WHEEL, WHEEL))
    assert cabin.kinds == []
    assert cabin.drive(4, hands=(WHEEL, AT_EAR)).kinds == ["phone"]
    assert "phone" not in cabin.drive(2, hands=(WHEEL, WHEEL)).active()


def test_a_raised_hand_is_a_phone_only_with_the_eyes_on_it():
    assert Cabin().drive(5, hands=(WHEEL, RAISED)).kinds == []
    assert "phone" in Cabin().drive(5, LOOKING_DOWN, hands=(WHEEL, RAISED)).kinds
    assert "phone" not in Cabin().drive(5, LOOKING_DOWN, hands=(WHEEL, WHEEL)).kinds  # A holder.


def test_a_model_that_sees_a_cup_overrules_the_pose_and_a_parked_driver_may_phone():
    assert Cabin().drive(5, hands=(WHEEL, AT_EAR | {"held": "beverage"})).kinds == []
    assert Cabin().drive(5, hands=(WHEEL, AT_EAR), kmh=0).kinds == []


def test_hands_in_the_lap_escalate_but_a_hand_out_of_view_may_be_on_the_wheel():
    assert Cabin().drive(40, hands=(UNSEEN, LAP)).kinds == []
    cabin = Cabin().drive(16, hands=(LAP, LAP))
    assert cabin.active()["hands_off"].level.name == "NOTICE"
    assert cabin.drive(16, hands=(LAP, LAP)).active()["hands_off"].level.name == "WARNING"
    assert cabin.drive(3, hands=(UNSEEN, UNSEEN)).active()["hands_off"].stale
    assert not cabin.drive(1, hands=(LAP, WHEEL)).active()


def test_views_come_and_go_and_outvote_one_that_is_wrong():
    stage = HandsStage("driver", "abc", "late", None)
    for view, place in zip("abc", ("wheel", "wheel", "lap"), strict=True):
        stage.receive(view, HandLook(0, view, Look(0.5, 0.5, place), None))
    (hands,) = stage.tick(0)
    assert [hand.location for hand in hands.hands] == ["wheel", "unknown"]
    assert hands.hands[0].views == ("a", "b", "c")
    stage.receive("c", HandLook(SECOND, "c", Look(0.5, 0.5, "lap"), None))
    (hands,) = stage.tick(SECOND)
    assert (hands.hands[0].location, hands.working_views) == ("lap", ("c",))
    assert not stage.tick(3 * SECOND)


def test_each_vote_weighs_a_missing_and_a_poor_view_in_its_own_way():
    chances = np.array([[0.9, 0.1], [0.0, 1.0], [0.2, 0.8], [0.7, 0.3]])
    seen, mistakes = np.array([1, 0, 1]), np.array([0.0, 0.5, 0.5])
    winners = {
        fusion: fuse(chances, seen, mistakes, fusion).argmax()
        for fusion in ("naive", "weighted", "bayesian", "late")
    }
    assert winners == {"naive": 1, "weighted": 0, "bayesian": 0, "late": 0}


def phoning():
    frames = film_hands("right", Person("driver", GUIDED, 0), GUIDED, 0)
    return pixels_of(list(frames)[-1].data)


def look_at(image, **settings):
    stage = HandViewStage("v", HandViewSettings(**settings), ensure_models(), 1, None)
    return [look for n in range(3) for look in stage.receive("", Frame(n * SECOND, image))][-1]


def test_left_and_right_are_the_drivers_own_in_a_mirror_and_upside_down():
    image = phoning()
    for look in (
        look_at(image),
        look_at(cv2.flip(image, 1), mirrored=True),
        look_at(cv2.flip(image, -1), rotation_deg=180),
    ):
        assert (look.left.at_ear, look.right.at_ear) == (False, True)


def test_the_neighbours_call_is_not_the_drivers():
    steering = pixels_of(next(film_hands("front", Person("x", GUIDED, 1), GUIDED, 0)).data)
    both = np.hstack([steering, phoning()])
    assert not look_at(both, head=(0, 0, 0.5, 0.5)).right.at_ear
    assert look_at(both, head=(0.5, 0, 1, 0.5)).right.at_ear
    both[:, :640] = steering[0, 0]
    assert look_at(both, head=(0, 0, 0.5, 0.5)).right is None


def test_the_scene_shows_each_hand_where_it_is():
    scene = viewer_table(load_rig("simulator_hands"))[0].build()
    scene.receive("", Hands(0, "driver", (Hand("left", **WHEEL), Hand("right", **AT_EAR))))
    left, right = (m.pose.position for m in scene.tick(0)[1].markers if m.ns == "hands")
    assert left.y > right.y
    assert right.z > left.z


def test_the_simulated_drive_raises_its_alerts_and_records_no_hand_view(tmp_path):
    simulated.write_bag(tmp_path / "raw.mcap", simulated.simulated_samples(HANDS, 0))
    out = replayed(tmp_path / "out", recording=tmp_path / "raw.mcap", rig="simulator_hands")
    assert [kind for _, kind in kinds_in(out)] == ["phone", "hands_off", "degraded"]
    assert not [topic for topic in Bag(out / "drive.mcap").types if topic.startswith("/hands")]
    assert alerts_in(replayed(tmp_path / "again", recording=out / "drive.mcap")) == alerts_in(out)


@pytest.fixture(scope="module")
def guided(tmp_path_factory):
    """Three people follow the same prompts, seen by two views."""
    folder, rig = tmp_path_factory.mktemp("guided"), load_rig("simulator_hands")
    content = rig.model_dump(mode="json", exclude_defaults=True)
    views = {name: {"topic": rig.hands.views[name].topic} for name in ("front", "right")}
    (folder / "rig.yaml").write_text(yaml.safe_dump(content | {"hands": {"views": views}}))
    for seed in range(3):
        simulated.write_bag(folder / f"{seed}.mcap", simulated.simulated_samples(GUIDED, seed))
    for name, seeds in (("two", (0, 1)), ("last", (2,))):
        with (folder / f"{name}.csv").open("w", newline="") as file:
            rows = [(f"{n}.mcap", "driver", *row, f"p{n}") for n in seeds for row in GUIDE]
            csv.writer(file).writerows(
                [("drive", "seat", "start_s", "end_s", "label", "person"), *rows]
            )
    return folder


def test_calibrate_draws_the_zones_of_a_guided_recording_on_masked_pictures(guided, tmp_path):
    given = guided / "2.mcap", "--rig", guided / "rig.yaml", "--labels", guided / "last.csv"
    result = cabin_monitor("calibrate", *given, "--out", tmp_path)
    assert result.returncode == 0, result.stderr
    for name, view in load_rig(tmp_path / "rig.yaml").hands.views.items():
        assert view.zones["wheel"][3] < view.zones["lap"][1]
        assert not faces_in(cv2.imread(str(tmp_path / f"hands_{name}.png")))


def test_a_bundle_of_two_people_reads_the_hands_of_a_third_and_adapts_to_them(guided, tmp_path):
    common = "--rig", guided / "rig.yaml", "--cache", tmp_path / "cache"
    drives = guided / "0.mcap", guided / "1.mcap", "--labels", guided / "two.csv"
    result = cabin_monitor(
        "train", "hands", *drives, *common, "--out", tmp_path / "a", "--set", "steps=150"
    )
    assert result.returncode == 0, result.stderr
    files = {"recording": guided / "2.mcap", "bundles": [tmp_path / "a"]}
    out = replayed(tmp_path / "out", rig=guided / "rig.yaml", **files)
    seen = [one.hands for one in recorded(out, "/cabin/hands", Hands)]
    assert [[hand.location for hand in seen[n]] for n in (10, 32)] == [["wheel"] * 2, ["lap"] * 2]
    assert [(hand.held, hand.location) for hand in seen[-3]] == [
        ("unknown", "wheel"),
        ("phone", "unknown"),
    ]

    own = guided / "2.mcap", "--labels", guided / "last.csv", "--bundle", tmp_path / "a"
    result = cabin_monitor("train", "hands", *own, *common, "--out", tmp_path / "b")
    assert "before fine-tuning" in result.stdout, result.stderr
    with pytest.raises(InputError, match="needs a hand view named front or right"):
        replayed(
            tmp_path / "refused", recording=DEMO_BAG, rig="simulator", bundles=[tmp_path / "a"]
        )


def test_a_folder_of_photos_trains_a_bundle_that_sees_a_strangers_phone(tmp_path):
    for seed in range(2):
        film = list(film_hands("front", Person("x", GUIDED, seed), GUIDED, 0))
        for label, frames in (("both_wheel", film[5:7]), ("right_phone+left_wheel", film[-2:])):
            (folder := tmp_path / f"photos/p{seed}/{label}").mkdir(parents=True)
            for frame in frames:
                (folder / f"{frame.stamp}.jpg").write_bytes(frame.data)
    places = "--out", tmp_path / "out", "--cache", tmp_path / "cache"
    result = cabin_monitor("train", "hands", tmp_path / "photos", *places, "--set=steps=60")
    assert result.returncode == 0, result.stderr
    card = open_hands_bundle(tmp_path / "out").card
    assert card.training_data == "8 moments of 2 persons"
    assert card.scores["late"]["object"] == 1


def test_a_folder_of_images_with_a_misspelt_label_is_refused_by_name(tmp_path):
    (folder := tmp_path / "photos/anna/right_fone").mkdir(parents=True)
    cv2.imwrite(str(folder / "1.jpg"), phoning())
    result = cabin_monitor("train", "hands", tmp_path / "photos", "--out", tmp_path / "out")
    assert result.returncode == 2
    assert "right_fone" in result.stderr
