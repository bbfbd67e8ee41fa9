import pytest

from cabin import ASLEEP, ATTENTIVE, AWAY, LOST, SUNGLASSES, UNSEEN, Cabin
from cabin_monitor.core.samples import Gear, Switch


def test_an_attentive_driver_who_blinks_and_checks_mirrors_is_left_alone():
    cabin = Cabin()
    for _ in range(12):
        cabin.drive(4).drive(0.3, ASLEEP).drive(2).drive(1, AWAY)
    assert cabin.raised == []
    assert cabin.seat().status == "normal"


@pytest.mark.parametrize("rate_hz", [5, 20, 50])
def test_falling_asleep_escalates_at_the_same_times_at_any_frame_rate(rate_hz):
    cabin = Cabin(rate_hz).drive(2).drive(8, ASLEEP)
    assert cabin.raised == [
        ("driver", "microsleep", 3),
        ("driver", "sleep", 5),
        ("driver", "unresponsive", 8),
    ]
    assert list(cabin.active()) == ["unresponsive"]
    assert cabin.seat().status == "critical"
    assert cabin.seat().cause.startswith("eyes closed for ")


def test_a_flutter_of_the_lids_does_not_end_sleep_but_waking_does():
    cabin = Cabin().drive(4, ASLEEP).drive(0.3).drive(1, ASLEEP)
    assert list(cabin.active()) == ["sleep"]
    assert cabin.kinds == ["microsleep", "sleep"]
    assert cabin.drive(1).active() == {}


def test_a_run_of_slow_blinks_is_no_microsleep():
    cabin = Cabin()
    for _ in range(8):
        cabin.drive(0.5, ASLEEP).drive(0.2)
    assert cabin.raised == []


def test_two_blinks_with_lost_frames_between_them_are_no_microsleep():
    assert Cabin().drive(0.6, ASLEEP).drive(2, camera=None).drive(0.6, ASLEEP).drive(1).raised == []


def test_a_long_glance_warns_and_ignoring_the_warning_is_unresponsive():
    cabin = Cabin().drive(1).drive(7, AWAY)
    assert cabin.raised == [("driver", "distraction", 4), ("driver", "unresponsive", 7)]
    assert "looking left" in cabin.seat().cause
    assert cabin.drive(1.5).active() == {}


def test_a_head_that_sweeps_past_the_road_is_still_one_glance():
    assert Cabin().drive(2, AWAY).drive(0.2).drive(2, AWAY).kinds == ["distraction"]


def test_short_glances_add_up_within_thirty_seconds():
    cabin = Cabin()
    for _ in range(5):
        cabin.drive(1).drive(2.5, AWAY)
    assert cabin.kinds == ["distraction"]
    assert "of the last 30 s" in cabin.seat().cause
    assert cabin.drive(3).drive(1, AWAY).active() == {}


def test_the_same_glances_spread_over_minutes_do_not():
    cabin = Cabin()
    for _ in range(10):
        cabin.drive(8).drive(2.5, AWAY)
    assert cabin.raised == []


def test_closed_eyes_outrank_a_drooping_head():
    assert Cabin().drive(5, ASLEEP | {"gaze": AWAY["gaze"]}).kinds == ["microsleep", "sleep"]


def test_a_face_lost_from_a_healthy_camera_counts_as_eyes_off_the_road():
    assert Cabin().drive(1).drive(4, LOST).kinds == ["distraction"]


def test_a_driver_who_was_never_seen_is_unknown_not_distracted():
    cabin = Cabin().drive(10, UNSEEN)
    assert cabin.raised == [("driver", "degraded", 9)]
    assert (cabin.seat().status, cabin.seat().cause) == (
        "unknown",
        "eyes unobservable: no face seen yet",
    )


def test_a_parked_driver_may_nap_and_look_around():
    assert Cabin().drive(7, ASLEEP, kmh=0).drive(7, AWAY, kmh=5).raised == []


def test_time_spent_looking_away_at_the_lights_does_not_count_after_pulling_away():
    assert Cabin().drive(20, AWAY, kmh=0).drive(2, AWAY, kmh=30).drive(1).raised == []


def test_speed_wavering_around_the_limit_does_not_disarm_the_rule():
    assert Cabin().drive(2, AWAY, kmh=21).drive(2, AWAY, kmh=19).kinds == ["distraction"]


def test_a_car_that_coasts_to_a_stop_with_a_sleeping_driver_keeps_escalating():
    cabin = Cabin().drive(2, ASLEEP, kmh=40).drive(6, ASLEEP, kmh=0)
    assert list(cabin.active()) == ["unresponsive"]


def test_when_the_bus_dies_at_a_standstill_the_rules_arm():
    cabin = Cabin().drive(2, kmh=0).drive(2, kmh=None).drive(3.5, AWAY, kmh=None)
    assert sorted(cabin.kinds) == ["degraded", "distraction"]


def test_a_sleeping_passenger_who_looks_away_is_fine():
    cabin = Cabin().drive(10, passenger=ASLEEP).drive(10, passenger=AWAY | {"yawn_s": 5.0})
    assert cabin.raised == []
    assert cabin.seat("front_passenger").status == "normal"


@pytest.mark.parametrize(
    ("yawn_s", "kmh", "kinds"), [(3.0, 90, ["yawn"]), (1.5, 90, []), (3.0, 40, [])]
)
def test_a_long_yawn_on_the_open_road_is_a_notice(yawn_s, kmh, kinds):
    cabin = Cabin().drive(1, ATTENTIVE | {"yawn_s": yawn_s}, kmh=kmh).drive(1, kmh=kmh)
    assert (cabin.kinds, cabin.active()) == (kinds, {})


def test_sunglasses_degrade_the_eyes_while_the_head_is_still_watched():
    cabin = Cabin().drive(10, SUNGLASSES).drive(4, SUNGLASSES | {"gaze": AWAY["gaze"]})
    assert cabin.kinds == ["degraded", "distraction"]
    assert "sunglasses" in cabin.active()["degraded"].cause


def test_a_policy_changes_only_what_it_names():
    cabin = Cabin(eyes_closed={"microsleep": {"after_s": 2}}).drive(4, ASLEEP)
    assert cabin.raised == [("driver", "microsleep", 2), ("driver", "sleep", 3)]


@pytest.mark.parametrize(
    ("left", "right", "warned_at"),
    [(Switch.ON, Switch.OFF, 5), (Switch.OFF, Switch.ON, 3), (Switch.ON, Switch.ON, 3)],
    ids=["that side", "the other side", "hazard lights"],
)
def test_indicating_excuses_two_seconds_of_a_glance_to_that_side(left, right, warned_at):
    cabin = Cabin().drive(5.5, AWAY, indicator_left=left, indicator_right=right)
    assert cabin.raised == [("driver", "distraction", pytest.approx(warned_at, abs=0.11))]


def test_an_indicator_left_on_excuses_no_second_glance():
    cabin = Cabin().drive(2, AWAY, indicator_left=Switch.ON).drive(5, indicator_left=Switch.ON)
    assert cabin.drive(3.5, AWAY, indicator_left=Switch.ON).kinds == ["distraction"]


def test_reversing_excuses_looking_back_and_nothing_excuses_closed_eyes():
    cabin = (
        Cabin()
        .drive(1)
        .drive(4, AWAY, kmh=25, gear=Gear.REVERSE)
        .drive(3, LOST, kmh=25, gear=Gear.REVERSE)
    )
    assert cabin.raised == []
    assert cabin.drive(2, ASLEEP, kmh=25, gear=Gear.REVERSE, indicator_left=Switch.ON).kinds == [
        "microsleep"
    ]
