import pytest

from cabin import ASLEEP, LOST, Cabin
from cabin_monitor.core.samples import CameraHealth, SeatSignals, Switch, Visibility


@pytest.mark.parametrize("healthy_s", [0, 5])
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"camera": None}, "no frames from camera cabin"),
        ({"camera": CameraHealth.DARK}, "lens is covered"),
        ({"camera": CameraHealth.CORRUPT}, "do not decode"),
        ({"camera": CameraHealth.FROZEN}, "frozen"),
        ({"camera": CameraHealth.STALLED}, "servo is stalled"),
        ({"camera": CameraHealth.NO_ANGLE}, "no angle"),
        ({"pulse": None}, "no data from the wearable"),
        ({"kmh": None}, "no speed from CAN"),
    ],
)
def test_a_failed_sensor_is_reported_within_ten_seconds_and_recovers(fault, cause, healthy_s):
    cabin = Cabin().drive(healthy_s).drive(10, **fault)
    assert list(cabin.active()) == ["degraded"]
    assert cabin.seat().status == "unknown"
    assert cause in cabin.seat().cause
    cabin.drive(10, **fault).drive(4)
    assert (cabin.seat().status, cabin.active()) == ("normal", {})
    assert [kind for seat, kind, _ in cabin.raised if seat == "driver"] == ["degraded"]


def test_one_dead_strap_leaves_the_other_seat_watched():
    cabin = Cabin().drive(15, pulse=None, passenger_pulse=150)
    assert cabin.raised == [("driver", "degraded", 9), ("front_passenger", "pulse_high", 10)]


def test_a_camera_that_dies_on_a_sleeping_driver_leaves_the_alert_stale_not_cleared():
    cabin = Cabin().drive(4, ASLEEP).drive(60, camera=None)
    assert cabin.active()["sleep"].stale
    assert cabin.seat().status == "critical"
    assert "unresponsive" not in cabin.kinds
    assert not cabin.drive(0.5, ASLEEP).active()["sleep"].stale
    assert cabin.drive(1).active() == {}


def test_a_sleeper_who_slumps_out_of_view_still_escalates():
    cabin = Cabin().drive(2, ASLEEP).drive(8, LOST)
    assert cabin.active()["microsleep"].stale
    assert not cabin.active()["unresponsive"].stale


def test_a_strap_that_dies_on_a_racing_pulse_leaves_the_alert_stale():
    assert Cabin().drive(15, pulse=160).drive(20, pulse=None).active()["pulse_high"].stale


def test_a_passenger_whose_face_is_lost_is_unknown_without_an_alert():
    cabin = Cabin().drive(2).drive(15, passenger=LOST)
    assert (cabin.seat("front_passenger").status, cabin.raised) == ("unknown", [])


def test_a_camera_too_slow_to_time_the_eyes_says_so():
    cabin = Cabin(rate_hz=1).drive(12, ASLEEP)
    assert cabin.kinds == ["degraded"]
    assert "too rarely" in cabin.seat().cause


def test_acknowledging_ends_a_stale_alert():
    cabin = (
        Cabin().drive(4, ASLEEP).drive(5, camera=None).acknowledge("sleep").drive(1, camera=None)
    )
    assert list(cabin.active()) == ["degraded"]


def test_acknowledging_a_fresh_alert_marks_it_and_it_still_escalates():
    cabin = Cabin().drive(4, ASLEEP).acknowledge().drive(1, ASLEEP)
    assert cabin.active()["sleep"].acknowledged
    assert not cabin.drive(2, ASLEEP).active()["unresponsive"].acknowledged


def test_a_passenger_who_gets_out_takes_their_stale_alert_and_their_strap_with_them():
    gone = {"passenger": LOST, "passenger_pulse": None}
    cabin = Cabin().drive(15, passenger_pulse=150).drive(12, **gone)
    assert set(cabin.active("front_passenger")) == {"pulse_high", "degraded"}
    cabin.drive(12, seats=(SeatSignals("front_passenger", occupied=Switch.OFF),), **gone)
    assert (cabin.seat("front_passenger").status, cabin.active("front_passenger")) == ("empty", {})


def test_a_child_too_light_for_the_seat_sensor_is_still_there():
    cabin = Cabin().drive(3, seats=(SeatSignals("front_passenger", occupied=Switch.OFF),))
    assert cabin.seat("front_passenger").status == "normal"


@pytest.mark.parametrize("jump_s", [-500, 86_400])
def test_after_the_clock_jumps_the_rules_work_at_once(jump_s):
    cabin = Cabin().jump(1000).drive(5).jump(jump_s).drive(4)
    assert (cabin.seat().status, cabin.active()) == ("normal", {})
    assert list(cabin.drive(2, ASLEEP).active()) == ["microsleep"]


def test_a_driver_in_the_dark_is_degraded_not_distracted():
    unlit = {"visibility": Visibility.UNLIT, "unobservable_cause": "too dark"}
    assert Cabin().drive(2).drive(20, unlit).kinds == ["degraded"]
