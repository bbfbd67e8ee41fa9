import pytest

from cabin import Cabin
from cabin_monitor.core.samples import Contact


@pytest.mark.parametrize(
    ("bpm", "kinds"), [(40, ["pulse_low"]), (41, []), (130, []), (131, ["pulse_high"])]
)
def test_the_limits_hold_for_a_passenger_at_a_standstill(bpm, kinds):
    cabin = Cabin().drive(15, kmh=0, passenger_pulse=bpm)
    assert cabin.raised == [("front_passenger", kind, 10) for kind in kinds]


def test_a_brief_spike_is_no_alert():
    assert Cabin().drive(10).drive(6, pulse=190).drive(15).raised == []


def test_a_pulse_that_hovers_at_the_limit_is_one_alert():
    cabin = Cabin().drive(15, pulse=135)
    for _ in range(3):
        cabin.drive(10, pulse=128).drive(10, pulse=133)
    assert cabin.kinds == ["pulse_high"]
    assert cabin.drive(12, pulse=100).active() == {}


def test_a_racing_pulse_that_collapses_changes_kind():
    cabin = Cabin().drive(15, pulse=170).drive(18, pulse=25)
    assert cabin.kinds == ["pulse_high", "pulse_low"]
    assert "down to 25 bpm" in cabin.seat().cause


@pytest.mark.parametrize(
    ("strap", "cause"),
    [
        ({"pulse": 0}, "no plausible pulse"),
        ({"pulse": 30, "contact": Contact.NO}, "no skin contact"),
    ],
)
def test_a_loose_strap_is_degraded_not_a_low_pulse(strap, cause):
    cabin = Cabin().drive(5).drive(30, **strap)
    assert set(cabin.kinds) == {"degraded"}
    assert cause in cabin.seat().cause
