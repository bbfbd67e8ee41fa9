import pytest

from cabin import ASLEEP, LOST, SLUMPED, Cabin
from cabin_monitor.core.samples import Contact, Kind, Level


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


def levels(cabin, seat="driver"):
    return {kind: alert.level for kind, alert in cabin.active(seat).items()}


def test_a_pulse_that_climbs_as_after_a_run_is_a_notice_until_it_goes_far():
    cabin = Cabin(rate_hz=2)
    for bpm in range(90, 150):
        cabin.drive(1, pulse=bpm)
    assert levels(cabin.drive(10, pulse=150)) == {Kind.PULSE_HIGH: Level.NOTICE}
    for bpm in range(150, 180):
        cabin.drive(1, pulse=bpm)
    assert levels(cabin) == {Kind.PULSE_HIGH: Level.WARNING}


def test_a_pulse_that_jumps_is_a_warning():
    cabin = Cabin().drive(20).drive(18, pulse=150)
    assert levels(cabin) == {Kind.PULSE_HIGH: Level.WARNING}
    assert "suddenly" in cabin.seat().cause


@pytest.mark.parametrize("body", [ASLEEP, SLUMPED], ids=["eyes closed", "head slumped"])
@pytest.mark.parametrize(("bpm", "kind"), [(190, Kind.PULSE_HIGH), (0, Kind.PULSE_LOW)])
def test_a_parked_passenger_who_collapses_is_critical_within_seconds(body, bpm, kind):
    cabin = Cabin().drive(20, kmh=0).drive(8, passenger=body, passenger_pulse=bpm, kmh=0)
    assert levels(cabin, "front_passenger") == {kind: Level.CRITICAL}
    assert cabin.active() == {}
    assert cabin.drive(20, kmh=0).active("front_passenger") == {}


def test_a_passenger_who_sinks_out_of_view_still_counts_as_slumped():
    cabin = (
        Cabin().drive(20).drive(0.5, passenger=SLUMPED).drive(8, passenger=LOST, passenger_pulse=0)
    )
    assert levels(cabin, "front_passenger") == {Kind.PULSE_LOW: Level.CRITICAL}


@pytest.mark.parametrize(
    "strap",
    [
        {"passenger_pulse": None},
        {"passenger_pulse": 0, "contact": Contact.NO},
        {"passenger_pulse": 0, "contact": Contact.UNKNOWN},
    ],
    ids=["silent", "loose", "cannot tell contact"],
)
def test_a_sleeping_passengers_failing_strap_is_only_degraded(strap):
    cabin = Cabin().drive(20, passenger=ASLEEP).drive(30, passenger=ASLEEP, **strap)
    assert set(cabin.kinds) == {"degraded"}


def test_a_strap_that_has_not_found_the_pulse_yet_is_no_collapse():
    assert set(Cabin().drive(20, passenger=SLUMPED, passenger_pulse=0).kinds) == {"degraded"}


def test_a_strap_that_falls_off_during_a_collapse_does_not_end_it():
    cabin = Cabin().drive(20).drive(8, passenger=SLUMPED, passenger_pulse=0)
    cabin.drive(20, passenger=LOST, passenger_pulse=0, contact=Contact.NO)
    alert = cabin.active("front_passenger")[Kind.PULSE_LOW]
    assert (alert.level, alert.stale) == (Level.CRITICAL, True)


@pytest.mark.parametrize(
    ("breaths", "level"), [(4, Level.WARNING), (14, None), (25, Level.NOTICE), (38, Level.WARNING)]
)
def test_breathing_that_stays_out_of_range_is_raised(breaths, level):
    cabin = Cabin(rate_hz=2).drive(40, breaths=15).drive(60, breaths=breaths)
    assert levels(cabin).get(Kind.BREATHING) == level
    assert cabin.drive(40, breaths=15).active() == {}


def test_a_loose_vest_raises_no_breathing_alert():
    assert "breathing" not in Cabin(rate_hz=2).drive(60, breaths=3, contact=Contact.NO).kinds
