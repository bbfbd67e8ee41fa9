import json
import re

import pytest
import yaml

from cabin_monitor.core.resources import shipped
from cabin_monitor.core.samples import (
    CabinState,
    CameraHealth,
    CameraObservation,
    FaceObservation,
    PanHealth,
    PanState,
    SeatState,
    Status,
    Visibility,
)
from cabin_monitor.core.stamps import SECOND
from cabin_monitor.graph.rig import load_rig
from cabin_monitor.graph.viewers import viewer_table
from cabin_monitor.replay.codec import Codec
from cabin_monitor.ros.health import DIAGNOSTICS, DIAGNOSTICS_TYPE
from drives import DEMO_BAG, cabin_monitor, kinds_in, replayed


def offered(rig):
    return {topic.name: topic.message_type for topic in viewer_table(load_rig(rig))[-1].inputs} | {
        DIAGNOSTICS: DIAGNOSTICS_TYPE
    }


@pytest.mark.parametrize("rig", ["simulator", "full"])
def test_every_topic_and_field_of_the_foxglove_layout_exists(rig):
    types, store = offered(rig), Codec().store
    paths = [
        json.loads(text)
        for text in re.findall(
            r'"/(?:[^"\\]|\\.)*"', shipped("config/viewers/foxglove.json").read_text()
        )
    ]
    assert len(paths) > 15
    for path in paths:
        topic, *fields = re.findall(r"[/\w]+", re.sub(r'\[.*?\]|=="\w+"', "", path))
        kind = types[topic]
        for name in fields:  # A filter's field, such as {seat==...}, leaves the type as it is.
            shape = dict(store.fielddefs[kind][1])[name]
            kind = next(iter(re.findall(r"\w+/msg/\w+", str(shape))), kind)


@pytest.mark.parametrize("rig", ["simulator", "full"])
def test_every_topic_of_the_rviz_layout_exists_with_its_displays_type(rig):
    displays = yaml.safe_load(shipped("config/viewers/cabin.rviz").read_text())[
        "Visualization Manager"
    ]["Displays"]
    assert len(displays) == 3
    for display in displays:
        assert offered(rig)["/" + display["Topic"]["Value"]].endswith(
            display["Class"].partition("/")[2]
        )


def test_no_viewer_is_offered_a_cameras_own_images():
    for rig in ("simulator", "full", "shuttle"):
        images = [name for name, kind in offered(rig).items() if "Image" in kind]
        assert images
        assert all(
            name.endswith(("/masked/compressed", "/annotated/compressed")) for name in images
        )


def test_the_scene_colours_seats_points_the_gaze_and_turns_the_cone():
    serialization = pytest.importorskip("rclpy.serialization")
    from visualization_msgs.msg import MarkerArray

    spec = viewer_table(load_rig("full"))[0]
    scene = spec.build()
    face = FaceObservation("driver", Visibility.TRACKED, gaze_yaw_deg=90)
    scene.receive("", CabinState(0, (SeatState("driver", Status.CRITICAL, "", ()),)))
    scene.receive("", CameraObservation(0, "driver", CameraHealth.OK, (face,)))
    scene.receive("", PanState(0, "cabin", 90, 90, PanHealth.OK))

    def drawn(now):
        _, markers = scene.tick(now)
        message = serialization.deserialize_message(
            Codec().encode(markers, spec.outputs[0].message_type), MarkerArray
        )
        return {(marker.ns, marker.id): marker for marker in message.markers}

    shapes = drawn(0)
    assert shapes["cushions", 0].color.r > 0.8 > shapes["cushions", 1].color.r
    assert shapes["cushions", 0].pose.position.y > 0
    assert shapes["gaze", 0].pose.orientation.z == pytest.approx(0.707, abs=0.001)
    turn = shapes["pan", 1].pose.orientation
    assert 2 * turn.w * turn.z == pytest.approx(-1)  # Looking back, its left is the car's right.
    assert drawn(10 * SECOND)["cushions", 0].color.r < 0.8
    assert ("gaze", 0) not in drawn(10 * SECOND)


def test_calibrate_finds_the_seats_and_its_rig_raises_the_same_alerts(tmp_path, demo_results):
    result = cabin_monitor(
        "calibrate", DEMO_BAG, "--rig", "simulator_pan", "--out", tmp_path / "rig"
    )
    assert result.returncode == 0, result.stderr
    rig = load_rig(tmp_path / "rig/rig.yaml")
    true_angles = {"front_passenger": 41, "rear_right": 13, "rear_middle": -15, "rear_left": -43}
    assert rig.cameras["cabin"].pan_angles == pytest.approx(true_angles, abs=2)
    assert rig.cameras["driver"].seats["driver"].forward_yaw_deg == pytest.approx(0, abs=5)
    assert len(list((tmp_path / "rig").glob("*.png"))) == 5
    assert kinds_in(
        replayed(tmp_path / "out", recording=DEMO_BAG, rig=tmp_path / "rig/rig.yaml")
    ) == kinds_in(demo_results)
