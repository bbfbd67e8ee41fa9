"""The live graph on the wall clock, with real drivers on emulated devices."""

import json
import os
import signal
import socket
import subprocess
import time
from contextlib import ExitStack

import pytest
import yaml

from cabin_monitor.graph import topics
from cabin_monitor.graph.rig import Rig
from cabin_monitor.replay.bag_reader import Bag
from cabin_monitor.ros.exposure import exposure
from drives import AHEAD, COMMAND, dashcam, kinds_in, replayed, write_video
from emulators import SlcanAdapter, Xl430
from processes import children_of, running

pytest.importorskip("rclpy")


@pytest.fixture
def ros():
    from rclpy.node import Node

    from cabin_monitor.ros.runtime import ros_runtime

    with ros_runtime(Rig()) as runtime:
        runtime.add(node := Node("tester"))
        yield node, runtime


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def test_a_car_with_a_camera_a_servo_and_a_bus_is_watched_recorded_and_viewed(tmp_path, ros):
    from cabin_monitor_msgs.msg import CabinState
    from cabin_monitor_msgs.srv import Acknowledge
    from diagnostic_msgs.msg import DiagnosticArray
    from rclpy.duration import Duration
    from rclpy.event_handler import SubscriptionEventCallbacks
    from rclpy.qos import QoSProfile
    from websockets.sync.client import connect

    node, runtime = ros
    asleep, port = dashcam(AHEAD._replace(eyes_open=0)), free_port()
    video = write_video(tmp_path / "cabin.mkv", (0.1, asleep), (0.1, asleep + 1))
    states, health, silences = [], {}, []
    missed = SubscriptionEventCallbacks(deadline=silences.append)
    node.create_subscription(
        CabinState,
        "/cabin/state",
        states.append,
        QoSProfile(depth=10, deadline=Duration(seconds=3)),
        event_callbacks=missed,
    )
    node.create_subscription(
        DiagnosticArray,
        "/diagnostics",
        lambda report: health.update((one.name, one) for one in report.status),
        10,
    )
    acknowledge = node.create_client(Acknowledge, "/cabin/acknowledge")

    def driver_has(cause):
        return states and any(cause in alert.cause for alert in states[-1].seats[0].alerts)

    def camera_health(key):
        status = health.get("face_cabin: /cabin/cameras/cabin/image_raw/compressed")
        return (
            next((float(pair.value or 0) for pair in status.values if pair.key == key), 0)
            if status
            else 0
        )

    def within_ten_seconds(condition):
        began = time.monotonic()
        runtime.spin_until(condition)
        return time.monotonic() - began < 10

    with ExitStack() as stack:
        servo, adapter = stack.enter_context(Xl430()), stack.enter_context(SlcanAdapter())
        adapter.frame = 0x100, bytes.fromhex("401F0000")
        camera = {
            "device": {"driver": "lavfi", "path": f"movie={video}:loop=0,setpts=N/10/TB,realtime"},
            "pan": {"backend": "dynamixel", "dynamixel": {"port": servo.path}, "park_deg": 30},
            "seats": {"driver": {"pan_deg": 0}},
        }
        bus = {"interface": "slcan", "channel": adapter.path, "options": {"sleep_after_open": 0}}
        rig = {
            "seats": ["driver"],
            "cameras": {"cabin": camera},
            "vehicle": {"profile": "simulator", "bus": bus},
            "recorder": {"folder": "drives", "min_free_mb": 1},
            "viewers": {"foxglove_port": port},
        }
        (tmp_path / "rig.yaml").write_text(yaml.safe_dump(rig))
        with running(*COMMAND, "run", "--rig", tmp_path / "rig.yaml", "--foxglove") as graph:
            runtime.spin_until(
                lambda: driver_has("eyes closed") and 7 < camera_health("rate_hz") < 13
            )
            assert 0 < camera_health("latency_s") < 5
            assert not node.get_publishers_info_by_topic(
                "/cabin/cameras/cabin/image_raw/compressed"
            )

            answer = acknowledge.call_async(Acknowledge.Request(seat="driver"))
            runtime.spin_until(
                lambda: (
                    answer.done()
                    and any(alert.acknowledged for alert in states[-1].seats[0].alerts)
                )
            )
            assert answer.result().success

            runtime.spin_until(lambda: "scene: /cabin/state" in health)
            with connect(
                f"ws://127.0.0.1:{port}", subprotocols=["foxglove.sdk.v1"], proxy=None
            ) as viewer:
                channels = next(
                    said for said in map(json.loads, viewer) if said["op"] == "advertise"
                )["channels"]
                wanted = [
                    c["id"]
                    for c in channels
                    if c["topic"]
                    in {"/tf", "/cabin/markers", "/cabin/cameras/cabin/annotated/compressed"}
                ]
                viewer.send(
                    json.dumps(
                        {
                            "op": "subscribe",
                            "subscriptions": [{"id": n, "channelId": n} for n in wanted],
                        }
                    )
                )
                heard = set()
                while len(heard) < 3:
                    if isinstance(data := viewer.recv(), bytes):
                        heard.add(data[1:5])

            servo.blocked, servo.registers[132] = True, 2300
            adapter.frame = None
            assert within_ten_seconds(lambda: driver_has("stalled") and driver_has("no speed"))
            servo.blocked, adapter.frame = False, (0x100, bytes.fromhex("401F0000"))
            assert within_ten_seconds(
                lambda: not driver_has("stalled") and not driver_has("no speed")
            )

            silences.clear()
            os.kill(alerts := children_of(graph)["alerts"], signal.SIGSTOP)
            assert within_ten_seconds(lambda: silences)
            os.kill(alerts, signal.SIGKILL)
            states.clear()
            assert within_ten_seconds(lambda: driver_has("eyes closed"))
        assert servo.angle_deg == pytest.approx(30, abs=3)
    (drive,) = (tmp_path / "drives").iterdir()
    assert ("driver", "microsleep") in kinds_in(replayed(tmp_path / "out", recording=drive))


def test_a_raw_folder_gets_every_sensor_and_replays_while_the_other_stays_masked(tmp_path, ros):
    from cabin_monitor_msgs.msg import Alert

    node, runtime = ros
    asleep, alerts = dashcam(AHEAD._replace(eyes_open=0)), []
    video = write_video(tmp_path / "cabin.mkv", (0.1, asleep), (0.1, asleep + 1))
    film = {"driver": "lavfi", "path": f"movie={video}:loop=0,setpts=N/10/TB,realtime"}
    node.create_subscription(Alert, "/cabin/alerts", alerts.append, 10)
    with SlcanAdapter() as adapter:
        adapter.frame = 0x100, bytes.fromhex("401F0000")
        bus = {"interface": "slcan", "channel": adapter.path, "options": {"sleep_after_open": 0}}
        content = {
            "seats": ["driver"],
            "cameras": {"cabin": {"device": film}},
            "hands": {"views": {"side": {"device": film}}},
            "wearables": ["driver"],  # It never connects.
            "vehicle": {"profile": "simulator", "bus": bus},
            "audio": {"driver": "lavfi", "device": "sine,arealtime"},
            "recorder": {"folder": "masked", "raw_folder": "raw", "min_free_mb": 1},
        }
        (rig := tmp_path / "rig.yaml").write_text(yaml.safe_dump(content))
        with running(*COMMAND, "run", "--rig", rig):
            runtime.spin_until(lambda: any(alert.kind == "sleep" for alert in alerts))
    (raw,), (masked,) = ((tmp_path / name).iterdir() for name in ("raw", "masked"))
    assert raw.stat().st_mode & 0o077 == 0
    kept = {message.topic for message in Bag(raw).messages(Bag(raw).types)}
    assert kept == {"/cabin/can", "/cabin/audio", *map(topics.image, ("cabin", "hands_side"))}
    assert not kept & set(Bag(masked).types)
    assert ("driver", "microsleep") in kinds_in(replayed(tmp_path / "out", recording=raw, rig=rig))


def test_the_doctor_names_what_is_wrong(tmp_path, ros, monkeypatch):
    from cabin_monitor_msgs.msg import Vitals
    from rclpy.qos import qos_profile_sensor_data
    from sensor_msgs.msg import Image

    node, _ = ros
    node.create_publisher(Image, "/front/image_raw", qos_profile_sensor_data)
    node.create_subscription(Image, "/front/image_raw", print, 10)
    node.create_publisher(Image, "/cabin/seats/rear_left/vitals", 10)
    strap = node.create_publisher(Vitals, "/cabin/seats/rear_right/vitals", 10)
    (tmp_path / "rig.yaml").write_text(
        "cameras: {front: {topic: /front/image_raw}}\nwearables: [driver, rear_left, rear_right]\n"
        "vehicle: {profile: rav4, dbc: nowhere.dbc}"
    )
    monkeypatch.setenv("CABIN_MONITOR_MODELS", str(tmp_path))
    command = [*COMMAND, "doctor", "--rig", tmp_path / "rig.yaml", "--seconds", "3"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as doctor:
        while doctor.poll() is None:
            strap.publish(Vitals())
            time.sleep(0.1)
        report = doctor.stdout.read()
    assert doctor.returncode == 1
    for finding in (
        "hand_landmark_lite.tflite missing",
        "/front/image_raw: starved: it has a publisher",
        "/front/image_raw: QoS mismatch: tester gets nothing from tester",
        "/cabin/seats/driver/vitals: starved: nobody publishes it",
        "rear_left/vitals: starved: it is sensor_msgs/msg/Image",
        "behind this host's clock",
        "nowhere.dbc",
    ):
        assert finding in report, report
    assert "driver tester" in report
    assert "another user" not in report


@pytest.mark.parametrize(
    ("discovery", "exposed"), [("SUBNET", True), ("", True), ("LOCALHOST", False)]
)
def test_a_camera_driver_is_judged_by_the_environment_it_started_with(discovery, exposed):
    # No ROS in this process, so nothing reaches any network.
    with subprocess.Popen(
        ["cat"],
        stdin=subprocess.PIPE,
        env={"ROS_AUTOMATIC_DISCOVERY_RANGE": discovery, "PATH": os.defpath},
    ) as driver:
        assert ("offers raw images to the network" in exposure(driver.pid)) == exposed
