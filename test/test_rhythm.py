import gzip

import numpy as np
import pytest

from cabin import ASLEEP, Cabin
from cabin_monitor.alerts.heart_signs import LostBeats
from cabin_monitor.core.samples import Contact, Vitals
from cabin_monitor.core.stamps import SECOND
from drives import alerts_in, replayed

RANDOM = np.random.default_rng(0)


def sinus(beats, usual=800, breath=0.04):
    return usual * (1 + breath * np.sin(np.arange(beats) * 1.3) + RANDOM.normal(0, 0.01, beats))


def fibrillation(beats):
    return 350 + RANDOM.gamma(4, 80, beats)


def alerts_on(folder, *runs):
    np.savetxt(folder / "rr.csv", np.concatenate(runs), "%.0f", header="rr_ms", comments="")
    return alerts_in(replayed(folder / "out", vitals={"driver": folder / "rr.csv"}))


def test_an_episode_of_fibrillation_is_noticed_and_ends(tmp_path):
    (alert,) = alerts_on(tmp_path, sinus(250), fibrillation(300), sinus(250))
    assert (alert["kind"], alert["level"]) == ("irregular_rhythm", "notice")
    assert 200 < float(alert["start_s"]) < 250
    assert 395 < float(alert["end_s"]) < 460


@pytest.mark.parametrize(
    "beats",
    [
        sinus(400, 1000, breath=0.15),
        sinus(400) * np.tile([0.7, 1.3], 200),
        sinus(400) * np.where(np.arange(400) % 23, 1, 2),
    ],
    ids=["deep breaths", "every second beat early", "a strap that misses beats"],
)
def test_other_uneven_pulses_raise_nothing(tmp_path, beats):
    assert alerts_on(tmp_path, beats) == []


def test_a_run_of_racing_beats_is_a_warning_even_if_no_beat_follows(tmp_path):
    (alert,) = alerts_on(tmp_path, sinus(50), [260] * 5)
    assert (alert["kind"], alert["level"]) == ("pulse_high", "warning")


def test_gaps_and_the_noise_after_them_are_only_degraded(tmp_path):
    alerts = alerts_on(tmp_path, sinus(100), [45_000], [250] * 5, sinus(100), [20_000], sinus(100))
    assert [alert["kind"] for alert in alerts] == ["degraded"] * 2


def test_a_strap_that_repeats_its_last_rate_has_lost_the_beats_all_the_same():
    lost = LostBeats()
    for second in range(15):
        beats = (800.0,) if second < 10 else ()
        lost.observe(Vitals(second * SECOND, "driver", 75, beats, Contact.YES), usable=True)
    assert lost.duration == 5 * SECOND


def test_a_sleeper_with_a_steady_rate_and_no_intervals_has_a_pulse():
    assert Cabin().drive(30, passenger=ASLEEP, passenger_pulse=58).raised == []


def real_beats(data, record, start_s, end_s):
    with gzip.open(data / "cardiac_physionet" / f"{record}.csv.gz", "rt") as file:
        beats = np.loadtxt(file, delimiter=",", skiprows=1, usecols=0)
    return beats[slice(*np.searchsorted(beats.cumsum() / 1000, [start_s, end_s]))]


def test_a_real_cardiac_arrest_is_warned_of_within_seconds(tmp_path, data):
    onset_s = 9160
    alerts = alerts_on(tmp_path, real_beats(data, "sddb/52", onset_s - 300, onset_s + 60))
    assert any(298 < float(a["start_s"]) < 310 for a in alerts if a["level"] == "warning")


def test_real_healthy_hours_full_of_gaps_give_no_warning(tmp_path, data):
    alerts = alerts_on(tmp_path, real_beats(data, "nsrdb/16272", 70_000, 80_000))
    assert {alert["level"] for alert in alerts} == {"notice"}
