import itertools
from contextlib import ExitStack

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.samples import Vitals
from cabin_monitor.estimators.breathing import breaths_per_minute
from cabin_monitor.graph import topics
from cabin_monitor.sensors.settings import WearableSettings
from cabin_monitor.sensors.strap import Strap, parse_measurement, scan
from cabin_monitor.sensors.wearables import read_export
from drives import recorded, replayed
from emulators import eventually, served
from radio import Measurement, client_backend, emulated_strap, scanner_backend

FIRST, SECOND = "C0:00:00:00:00:01", "C0:00:00:00:00:02"


@pytest.mark.parametrize(
    ("bpm", "contact", "energy", "rr"),
    list(itertools.product([72, 280], [None, True, False], [None, 500], [None, [0.75, 1.25]])),
)
def test_every_flag_of_the_heart_rate_measurement(bpm, contact, energy, rr):
    vitals = parse_measurement(bytes(Measurement(bpm, contact, energy, rr)), 0, "driver")
    assert (vitals.heart_rate_bpm, vitals.rr_ms) == (bpm, (750, 1250) if rr else ())
    assert vitals.contact == {None: "unknown", True: "yes", False: "no"}[contact]


@given(st.binary(max_size=12))
def test_any_packet_is_read_or_refused(packet):
    vitals = parse_measurement(packet, 0, "driver")
    assert vitals is None or len(packet) >= 2 + 2 * len(vitals.rr_ms)


def listening(stack, straps, seat, address):
    return stack.enter_context(
        served(
            Strap(seat, WearableSettings(address=address, silence_s=0.6), client_backend(straps))
        )
    )


def test_each_strap_feeds_its_own_seat_with_its_battery():
    straps = {FIRST: emulated_strap(60), SECOND: emulated_strap(120)}
    with ExitStack() as stack:
        for seat, address, bpm in (("driver", FIRST, 60), ("rear_left", SECOND, 120)):
            _, sent = listening(stack, straps, seat, address)
            eventually(lambda sent=sent: sent and sent[-1].battery)
            assert (sent[-1].seat, sent[-1].heart_rate_bpm, sent[-1].battery) == (seat, bpm, 0.85)
            assert sent[-1].rr_ms == (60_000 / bpm,)


@pytest.mark.parametrize(
    ("fault", "value", "cause"),
    [("in_range", False, "disconnected"), ("silent", True, "fell silent")],
)
def test_a_strap_that_goes_away_is_reported_and_reconnected(fault, value, cause):
    strap = emulated_strap(70)
    with ExitStack() as stack:
        link, sent = listening(stack, {FIRST: strap}, "driver", FIRST)
        eventually(lambda: sent)
        setattr(strap, fault, value)
        eventually(lambda: cause in link.problem)
        sent.clear()
        setattr(strap, fault, not value)
        eventually(lambda: sent)
        assert (link.problem, strap.connections > 1) == ("", True)


def test_a_scan_lists_only_straps_nearest_first():
    adverts = (
        (FIRST, "far", 0x180D, -80),
        (SECOND, "near", 0x180D, -40),
        ("AA", "speaker", 0x110B, -30),
    )
    assert [strap.name for strap in scan(0.01, scanner_backend(*adverts))] == ["near", "far"]


def test_breathing_is_derived_from_the_simulated_straps_and_never_across_a_gap(demo_results):
    breaths = recorded(demo_results, topics.BREATHING, Vitals)
    driver = [one for one in breaths if one.seat == "driver"]
    assert len(driver) >= 2
    assert all(abs(one.breaths_per_minute - 14.3) < 0.7 for one in driver)
    assert all(one.breathing_derived for one in driver)
    assert "rear_middle" not in {one.seat for one in breaths}


def test_a_steady_or_an_irregular_heart_gives_no_breathing_rate():
    assert breaths_per_minute([800.0] * 60) is None
    assert breaths_per_minute([800, 500, 1100] * 20) is None


def test_measured_breathing_and_skin_signals_come_through_a_file(tmp_path):
    rows = "".join(f"{n},70,,\n{n}.5,,11,2.5\n" for n in range(12))
    (tmp_path / "vest.csv").write_text("time_s,hr,breaths_per_minute,skin_conductance_us\n" + rows)
    out = replayed(tmp_path / "out", vitals={"driver": tmp_path / "vest.csv"})
    assert recorded(out, topics.vitals("driver"), Vitals)[1].skin_conductance_us == 2.5
    assert {
        (one.breaths_per_minute, one.breathing_derived)
        for one in recorded(out, topics.BREATHING, Vitals)
    } == {(11, False)}


def test_a_fit_file_with_one_changed_byte_is_refused_and_not_misread(data, tmp_path):
    content = bytearray(
        (data / "wearable_exports/garmin_fit/garmin-fenix-5-run-nogps.fit").read_bytes()
    )
    content[-3] ^= 1
    (tmp_path / "run.fit").write_bytes(content)
    with pytest.raises(InputError, match="CRC"):
        read_export(tmp_path / "run.fit", None)
