"""The real graph: rclpy, DDS and separate processes."""

import os
import random
import signal
import sys
import time
from pathlib import Path

import pytest

from cabin_monitor.core.stamps import SECOND
from cabin_monitor.replay.simulated import simulated_samples, write_bag
from cabin_monitor.simulation.script import VEHICLE, Act, Event, Script
from drives import COMMAND, alerts_in, cabin_monitor, kinds_in, replayed
from processes import children_of, next_line, running

pytest.importorskip("rclpy")

EVENTFUL = Script(
    24,
    [
        Event("driver", 1, 4.7, Act.EYES_CLOSED),
        Event("driver", 7, 11, Act.LOOK_LEFT),
        Event("rear_left", -2, 12, Act.PULSE_HIGH),
        Event("rear_middle", 2.5, 16.5, Act.WEARABLE_DROPOUT),
        Event(VEHICLE, 12.5, 18.5, Act.CAN_DROPOUT),
        Event("driver", 14.5, 20.5, Act.CAMERA_DROPOUT),
    ],
)
NODDING = Script(5, [Event("driver", 1, 2.7, Act.EYES_CLOSED)])


def test_the_live_graph_agrees_with_replay_despite_jitter_and_a_late_strap(tmp_path):
    jitter = random.Random(0)

    def delay(topic):
        return round(
            SECOND * (jitter.uniform(1, 1.8) if "rear_left" in topic else jitter.uniform(0, 0.04))
        )

    write_bag(tmp_path / "punctual.mcap", simulated_samples(EVENTFUL, 0))
    write_bag(tmp_path / "jittery.mcap", simulated_samples(EVENTFUL, 0), delay)
    offline = replayed(tmp_path / "offline", recording=tmp_path / "punctual.mcap", rig="simulator")
    assert kinds_in(offline) == [
        ("driver", "microsleep"),
        ("driver", "sleep"),
        ("driver", "distraction"),
        ("rear_left", "pulse_high"),
        ("rear_middle", "degraded"),
        ("driver", "degraded"),
        ("driver", "degraded"),
    ]
    live = tmp_path / "live"
    result = cabin_monitor(
        "run", "--rig", "simulator", "--play", tmp_path / "jittery.mcap", "--out", live
    )
    assert result.returncode == 0, result.stderr
    if "losing messages" in result.stderr:  # A busy machine: only the times may differ.
        assert sorted(kinds_in(live)) == sorted(kinds_in(offline))
    else:
        assert alerts_in(live) == alerts_in(offline)
    assert kinds_in(replayed(tmp_path / "again", recording=live / "drive.mcap")) == kinds_in(live)


def test_a_looped_bag_repeats_its_alerts(tmp_path):
    write_bag(tmp_path / "nodding.mcap", simulated_samples(NODDING, 0))
    with running(
        *COMMAND, "run", "--rig", "simulator", "--play", tmp_path / "nodding.mcap", "--loop"
    ) as graph:
        laps = [next_line(graph, " s  ").split() for _ in range(3)]
        children = children_of(graph)
    assert [(float(lap[0]), lap[3]) for lap in laps] == [
        (pytest.approx(2.1, abs=0.2), "microsleep,")
    ] * 3
    assert graph.returncode == 0
    assert not any(Path(f"/proc/{pid}").exists() for pid in children.values())


def test_when_perception_hangs_the_pulse_is_still_watched_and_when_it_dies_it_comes_back(tmp_path):
    script = Script(
        40,
        [
            *NODDING.events,
            Event("rear_left", -2, 40, Act.PULSE_HIGH),
            Event("driver", 18, 40, Act.EYES_CLOSED),
        ],
    )
    write_bag(tmp_path / "drive.mcap", simulated_samples(script, 0))
    with running(*COMMAND, "run", "--rig", "simulator", "--play", tmp_path / "drive.mcap") as graph:
        next_line(graph, "microsleep")
        os.kill(perception := children_of(graph)["perception"], signal.SIGSTOP)
        try:
            assert float(next_line(graph, "no frames from camera driver").split()[0]) < 2 + 10
            next_line(graph, "rear_left: pulse_high")
        finally:
            os.kill(perception, signal.SIGKILL)
        assert float(next_line(graph, "driver: sleep").split()[0]) < 30


def test_a_node_started_alone_serves_a_users_own_ros_program_on_the_wall_clock(tmp_path):
    from cabin_monitor_msgs.msg import Alert, Vitals
    from rcl_interfaces.srv import GetParameters
    from rclpy.node import Node

    from cabin_monitor.graph.rig import Rig
    from cabin_monitor.ros.runtime import ros_runtime

    (tmp_path / "rig.yaml").write_text(
        "wearables: [driver]\npolicy: {pulse: {beyond_limit: {after_s: 1}}}"
    )
    (tmp_path / "params.yaml").write_text(f"/**: {{ros__parameters: {{rig: {tmp_path}/rig.yaml}}}}")
    command = (
        sys.executable,
        "-m",
        "cabin_monitor.ros.host",
        "alerts",
        "--ros-args",
        "--params-file",
    )
    with running(*command, tmp_path / "params.yaml"), ros_runtime(Rig()) as runtime:
        node, alerts = Node("strap_driver"), []
        strap = node.create_publisher(Vitals, "/cabin/seats/driver/vitals", 10)
        node.create_subscription(Alert, "/cabin/alerts", alerts.append, 10)
        parameters = node.create_client(GetParameters, "/alerts/get_parameters")
        runtime.add(node)
        while not any(alert.kind == Alert.KIND_PULSE_LOW for alert in alerts):
            packet = Vitals(seat="driver", heart_rate_bpm=32.0)
            packet.header.stamp = node.get_clock().now().to_msg()
            strap.publish(packet)
            time.sleep(0.1)
            runtime.spin_once()
        answer = parameters.call_async(GetParameters.Request(names=["pulse.low_bpm"]))
        runtime.spin_until(answer.done)
    assert (alerts[-1].seat, alerts[-1].level) == ("driver", Alert.LEVEL_WARNING)
    assert answer.result().values[0].double_value == 40
