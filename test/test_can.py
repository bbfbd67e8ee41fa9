import numpy as np
import pytest

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.samples import VehicleState
from cabin_monitor.graph import topics
from cabin_monitor.graph.rig import load_profile
from cabin_monitor.sensors.can_decoder import SignalDecoder
from cabin_monitor.sensors.can_log import read_frames
from cabin_monitor.sensors.vehicle_profile import VehicleSettings
from drives import alerts_in, recorded, replayed

RAV4_LOG, RAV4_DBC = "can/rav4/rav4_60s.log.gz", "can/dbc/toyota_new_mc_pt_generated.dbc"
AT_36_KMH = "100#100E9CFF"  # and 10 degrees to the right


def reference(data, name):
    return np.loadtxt(data / f"can/rav4/reference_{name}.csv.gz", delimiter=",", skiprows=1)


def log(tmp_path, *lines):
    (tmp_path / "bus.log").write_text(
        "".join(f"({50 + n}.0) {line}\n" for n, line in enumerate(lines))
    )
    return tmp_path / "bus.log"


@pytest.mark.parametrize(("field", "name"), [("speed_mps", "speed"), ("steering_deg", "steering")])
def test_every_frame_of_the_rav4_decodes_as_comma_ai_decoded_it(data, field, name):
    decoder = SignalDecoder(VehicleSettings(profile=load_profile("rav4"), dbc=data / RAV4_DBC))
    decoded = [
        (f.stamp / 1e9, decoder.decode(f))
        for f in read_frames(data / RAV4_LOG, decoder.ids, decoder.speed_id, None)
    ]
    ours = np.array(
        [(time, values[field, ""]) for time, values in decoded if (field, "") in values]
    )
    assert ours == pytest.approx(reference(data, name)[:, :2], abs=2e-6)


def test_a_replay_of_the_rav4_records_its_speed_twenty_times_a_second(data, tmp_path):
    out = replayed(tmp_path, can=data / RAV4_LOG, vehicle="rav4", dbc=data / RAV4_DBC)
    states, truth = recorded(out, topics.VEHICLE, VehicleState)[1:], reference(data, "speed")
    newest = np.searchsorted(truth[:, 0], [state.stamp / 1e9 + 1e-7 for state in states]) - 1
    assert [state.speed_mps for state in states] == pytest.approx(truth[newest, 1], abs=0.05)
    assert (len(states), alerts_in(out)) == (1200, [])


def test_short_remote_and_foreign_frames_are_passed_over(tmp_path):
    frames = [AT_36_KMH, "100#10", "100#R", "00000100#FFFFFFFF", "7DF#00", AT_36_KMH]
    out = replayed(
        tmp_path / "out", can=log(tmp_path, *(f"can0 {f}" for f in frames)), vehicle="simulator"
    )
    states = recorded(out, topics.VEHICLE, VehicleState)
    assert [(round(state.speed_mps, 6), state.steering_deg) for state in states] == [(10, -10)] * 2


def test_one_id_on_two_buses_needs_a_choice(tmp_path):
    both = log(tmp_path, f"can0 {AT_36_KMH}", "can1 100#00000000")
    with pytest.raises(InputError, match="channels can0 and can1"):
        replayed(tmp_path / "out", can=both, vehicle="simulator")
    out = replayed(tmp_path / "out", can=both, vehicle="simulator", can_channel="can1")
    assert [state.speed_mps for state in recorded(out, topics.VEHICLE, VehicleState)] == [0]


def test_the_wrong_profile_or_dbc_is_named(tmp_path):
    with pytest.raises(InputError, match="no frame with id 0x100"):
        replayed(tmp_path / "out", can=log(tmp_path, "can0 123#00"), vehicle="simulator")
    with pytest.raises(InputError, match="no message WHEEL_SPEEDS"):
        replayed(
            tmp_path / "out",
            can=tmp_path / "bus.log",
            vehicle="rav4",
            dbc=load_profile("simulator").dbc,
        )
