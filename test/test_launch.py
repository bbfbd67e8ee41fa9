"""The launch files, under launch_pytest. They need official ROS and a colcon install."""

import time

import pytest

from drives import DEMO_BAG

launch_pytest = pytest.importorskip("launch_pytest", reason="needs official ROS 2")

from launch import LaunchDescription  # noqa: E402
from launch.actions import IncludeLaunchDescription  # noqa: E402

from cabin_monitor.graph.rig import Rig  # noqa: E402


def launched(name, **arguments):
    from ament_index_python import get_package_share_directory

    path = f"{get_package_share_directory('cabin_monitor')}/launch/{name}.launch.py"
    return IncludeLaunchDescription(path, launch_arguments=list(arguments.items()))


def first_message(message_type, topic, wanted=lambda _: True):
    from rclpy.node import Node

    from cabin_monitor.ros.runtime import message_class, ros_runtime

    heard, deadline = [], time.monotonic() + 60
    with ros_runtime(Rig()) as runtime:
        runtime.add(node := Node("tester"))
        node.create_subscription(message_class(message_type), topic, heard.append, 10)
        runtime.spin_until(lambda: any(map(wanted, heard)) or time.monotonic() > deadline)
    return next(filter(wanted, heard))


@launch_pytest.fixture
def vehicle_and_viewers(own_domain):
    given = {"rig": "dashcam", "namespace": "car1"}
    return LaunchDescription(
        [launched("vehicle", **given), launched("viewers", rviz="false", **given)]
    )


@launch_pytest.fixture
def replay(own_domain):
    return LaunchDescription([launched("replay", bag=str(DEMO_BAG), rig="simulator", rate="2")])


@launch_pytest.fixture
def demo(own_domain):
    return LaunchDescription([launched("demo", foxglove="false")])


@pytest.mark.launch(fixture=vehicle_and_viewers)
def test_a_vehicle_whose_camera_is_off_says_so_in_its_namespace():
    state = first_message(
        "cabin_monitor_msgs/msg/CabinState",
        "/car1/cabin/state",
        lambda state: state.seats[0].alerts,
    )
    assert state.seats[0].cause == "no frames from camera cabin"
    assert first_message("visualization_msgs/msg/MarkerArray", "/car1/cabin/markers").markers


@pytest.mark.launch(fixture=replay)
def test_replay_raises_the_first_scripted_alert_on_the_bags_time():
    alert = first_message("cabin_monitor_msgs/msg/Alert", "/cabin/alerts")
    assert (alert.kind, alert.start.sec) == ("distraction", pytest.approx(1_800_000_013, abs=1))


@pytest.mark.launch(fixture=demo)
def test_the_demo_shows_annotated_images():
    assert first_message(
        "sensor_msgs/msg/CompressedImage", "/cabin/cameras/driver/annotated/compressed"
    ).data
