"""One contract for every way in which CAN frames reach the vehicle stage."""

from contextlib import closing
from types import SimpleNamespace

import can
import pytest

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.samples import CanFrame, SeatSignals, VehicleState
from cabin_monitor.core.stamps import SECOND
from cabin_monitor.graph import builders, checks, topics
from cabin_monitor.graph.rig import load_profile
from cabin_monitor.replay.bag_writer import BagWriter
from cabin_monitor.replay.codec import Codec
from cabin_monitor.sensors import can_bus
from cabin_monitor.sensors.can_decoder import VehicleStage
from cabin_monitor.sensors.vehicle_profile import BusSettings, VehicleSettings
from drives import recorded, replayed
from emulators import SlcanAdapter, eventually, served

VEHICLE = VehicleSettings(profile=load_profile("simulator"))
AT_36_KMH = bytes.fromhex("100E9CFF")


def bridge(**bus):
    return served(builders.can_bridge(VEHICLE, BusSettings(**bus)))


def state_after(frame):
    (state,) = VehicleStage(VEHICLE).receive("", frame)
    return state


def through_virtual_bus(_, fd=False):
    with (
        bridge(interface="virtual", channel="car", fd=fd) as (link, sent),
        can.Bus("car", "virtual") as car,
    ):
        eventually(lambda: not link.problem)
        car.send(can.Message(arbitration_id=0x7DF, is_extended_id=False, data=b"not ours"))
        car.send(
            can.Message(
                arbitration_id=0x100,
                is_extended_id=False,
                is_fd=fd,
                data=AT_36_KMH + bytes(60 * fd),
            )
        )
        (frame,) = eventually(lambda: sent)
        assert car.recv(0.05) is None
    return state_after(frame)


def through_slcan(_):
    with (
        SlcanAdapter() as adapter,
        bridge(interface="slcan", channel=adapter.path, options={"sleep_after_open": 0}) as (
            _,
            sent,
        ),
    ):
        adapter.frame = 0x100, AT_36_KMH
        eventually(lambda: sent)
        assert set(adapter.heard.split()) <= {b"L", b"C"}  # Opened to listen, and nothing sent.
    return state_after(sent[0])


def through_bag(folder, message_type, **fields):
    with closing(BagWriter(folder / "can.mcap", Codec())) as bag:
        for stamp, error in ((SECOND, True), (2 * SECOND, False)):
            bag.write(
                "/from_can_bus",
                message_type,
                SimpleNamespace(stamp=stamp, id=0x100, is_error=error, **fields),
            )
    (state,) = recorded(
        replayed(folder / "out", recording=folder / "can.mcap", vehicle="simulator"),
        topics.VEHICLE,
        VehicleState,
    )
    return state


@pytest.mark.parametrize(
    "deliver",
    [
        through_virtual_bus,
        lambda folder: through_virtual_bus(folder, fd=True),
        through_slcan,
        lambda folder: through_bag(
            folder, "can_msgs/msg/Frame", dlc=4, data=AT_36_KMH + b"\xff" * 4
        ),
        lambda folder: through_bag(
            folder, "ros2_socketcan_msgs/msg/FdFrame", len=12, data=AT_36_KMH + bytes(8)
        ),
    ],
    ids=["virtual", "virtual FD", "slcan", "can_msgs", "FdFrame"],
)
def test_one_frame_gives_the_same_state_through_every_back_end(deliver, tmp_path):
    state = deliver(tmp_path)
    assert (state.speed_mps, state.steering_deg) == pytest.approx((10, -10))


def test_a_bus_error_is_reported_and_the_bus_reopened(monkeypatch):
    opened, real_open = [], can_bus.open_bus
    monkeypatch.setattr(
        can_bus, "open_bus", lambda *given: opened.append(real_open(*given)) or opened[-1]
    )
    with (
        bridge(interface="virtual", channel="car") as (link, sent),
        can.Bus("car", "virtual") as car,
    ):
        eventually(lambda: opened)[0].shutdown()
        eventually(lambda: "closed bus" in link.problem)
        eventually(lambda: not link.problem)
        car.send(can.Message(arbitration_id=0x100, is_extended_id=False, data=AT_36_KMH))
        assert eventually(lambda: sent)[0].data == AT_36_KMH


def test_a_physical_bus_is_opened_only_to_listen(monkeypatch):
    monkeypatch.setattr(can, "Bus", lambda *_, **options: options)
    link = {"info_kind": "can", "info_data": {"ctrlmode": []}}
    monkeypatch.setattr(can_bus, "_link_details", lambda _: link)
    with pytest.raises(InputError, match="listen-only on"):
        can_bus.open_bus(BusSettings(channel="can0"))
    with pytest.raises(InputError, match="no listen-only mode for ixxat"):
        can_bus.open_bus(BusSettings(interface="ixxat", channel=0))
    assert (
        can_bus.open_bus(BusSettings(interface="pcan", channel="x"))["state"]
        is can.BusState.PASSIVE
    )
    assert "state" not in can_bus.open_bus(
        BusSettings(interface="pcan", channel="x", listen_only=False)
    )
    link["info_data"]["ctrlmode"].append("LISTEN-ONLY")
    assert (
        can_bus.open_bus(BusSettings(channel="can0"), [(5, False)])["can_filters"][0]["can_id"] == 5
    )


def test_body_signals_are_mapped_and_expire(tmp_path):
    dbc = (
        VEHICLE.profile.dbc.read_text()
        + '\nBO_ 512 BODY: 1 CAR\n SG_ BITS : 0|8@1+ (1,0) [0|255] "" Vector__XXX\n'
    )
    (tmp_path / "car.dbc").write_text(dbc)
    (tmp_path / "car.yaml").write_text(
        "dbc: car.dbc\nspeed: {message: MOTION, signals: SPEED, unit: km/h}\n"
        "gear: {message: BODY, signals: BITS, reverse: 7}\nbrake: {message: BODY, signals: BITS}\n"
        "occupancy: {rear_left: {message: BODY, signals: BITS, when: [6, 7]}}"
    )
    stage = VehicleStage(VehicleSettings(profile=load_profile(tmp_path / "car.yaml")))
    (fresh,) = stage.receive("", CanFrame(0, 512, False, b"\7"))
    assert fresh == VehicleState(
        0, brake="off", gear="reverse", seats=(SeatSignals("rear_left", occupied="on"),)
    )
    (later,) = stage.receive("", CanFrame(4 * SECOND, 0x100, False, AT_36_KMH))
    assert (later.gear, later.brake, later.seats) == ("unknown", "unknown", ())


def test_the_rav4_is_in_drive_with_the_belt_on(data, tmp_path):
    out = replayed(
        tmp_path,
        can=data / "can/rav4/rav4_60s.log.gz",
        vehicle="rav4",
        dbc=data / "can/dbc/toyota_new_mc_pt_generated.dbc",
    )
    states = recorded(out, topics.VEHICLE, VehicleState)[300:]
    assert {(s.gear, s.brake, s.indicator_left, s.seats[0].belt) for s in states} == {
        ("drive", "off", "off", "on")
    }
    assert 0.2 < max(s.accelerator or 0 for s in recorded(out, topics.VEHICLE, VehicleState)) < 1


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        ((0x100, AT_36_KMH), ""),
        ((0x101, AT_36_KMH), "is MOTION"),
        ((0x100, b"\xff" * 4), "655 km/h"),
    ],
)
def test_the_doctor_names_a_wrong_dbc(frame, cause):
    problem = checks.check_vehicle(VEHICLE, [CanFrame(0, frame[0], False, frame[1])]).problem
    assert cause in problem
    assert bool(problem) == bool(cause)
