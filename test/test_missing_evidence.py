import pytest

from cabin import ASLEEP, LOST, Cabin
from cabin_monitor.core.samples import CameraHealth


@pytest.mark.parametrize("healthy_s", [0, 5])
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"camera": None}, "no frames from camera cabin"),
        ({"camera": CameraHealth.DARK}, "lens is covered"),
        ({"camera": CameraHealth.CORRUPT}, "do not decode"),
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
