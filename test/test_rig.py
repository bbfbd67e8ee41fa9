import pytest

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.resources import shipped
from cabin_monitor.graph.plan import confine_network, nodes_named, processes
from cabin_monitor.graph.rig import Rig, load_rig
from cabin_monitor.graph.specs import Mode
from cabin_monitor.graph.table import stages


@pytest.mark.parametrize(
    "path", sorted(shipped("config/rigs").iterdir()), ids=lambda path: path.stem
)
def test_a_shipped_rig_builds_and_survives_being_written_out(path, tmp_path):
    rig = load_rig(path.stem)
    assert all(spec.build() for name, spec in stages(rig).items() if name != "vehicle")
    (tmp_path / "resolved.yaml").write_text(rig.to_yaml())
    assert load_rig(tmp_path / "resolved.yaml") == rig


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("camreas: {}", r"unknown key 'camreas' \(did you mean 'cameras'\?\)"),
        ("cameras: {front: {topik: /a}}", "unknown key 'cameras.front.topik'"),
        ("policy: {pulse: {low: 3}}", "unknown key 'policy.pulse.low'"),
        ("policy: {eyes_closed: {sleep: {after_s: 9}}}", "in that order"),
        ("driver_side: left\ndriver_side: right", "line 2: 'driver_side' is set twice"),
        ("wearables: [drivr]", "'drivr' is none of the seats"),
        ("seats: [Driver]", "would get no driver rules"),
        ("cameras: {a: {topic: /a}, b: {topic: /b}}", "two cameras cover the seat 'driver'"),
        ("cameras: {a: {topic: my camera}}", "not a full topic name"),
        ("vehicle: {profile: beetle}", "none of the shipped vehicles"),
        ("version: 2", "version"),
        ("- a list", "key: value"),
        ("a: [", "line 1"),
    ],
)
def test_a_wrong_rig_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "rig.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        load_rig(tmp_path / "rig.yaml")


def test_paths_count_from_the_rigs_folder(tmp_path):
    (tmp_path / "strict.yaml").write_text("yawn: {min_speed_kmh: 0}")
    (tmp_path / "rig.yaml").write_text(
        "policy: strict.yaml\nvehicle: {profile: rav4, dbc: car.dbc}"
    )
    rig = load_rig(tmp_path / "rig.yaml")
    assert (rig.policy.yawn.min_speed_kmh, rig.vehicle.dbc) == (0, tmp_path / "car.dbc")


def test_the_alert_node_has_a_process_to_itself_and_pixels_stay_in_theirs():
    rig = load_rig("simulator")
    assert processes(rig) == ["perception", "estimators", "alerts"]
    assert [spec.name for spec in nodes_named(rig, Mode.LIVE, ["alerts"])] == ["alerts"]
    assert [spec.name for spec in nodes_named(rig, Mode.LIVE, ["anonymizer_cabin"])] == [
        "face_cabin",
        "anonymizer_cabin",
    ]


@pytest.mark.parametrize("network", ["localhost", "subnet"])
def test_only_the_rig_opens_the_network(network):
    environment = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET", "ROS_STATIC_PEERS": "laptop"}
    confine_network(Rig(network=network), environment)
    assert environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] == network.upper()
    assert ("ROS_STATIC_PEERS" in environment) == (network == "subnet")
