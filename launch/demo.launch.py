"""The simulated drive with the viewers."""

from cabin_monitor.core.resources import shipped
from cabin_monitor.ros.launching import Launch, describe


def generate_launch_description():
    return describe(
        [Launch.playback, Launch.monitoring, Launch.viewers],
        bag=str(shipped("rosbags/simulated.mcap")),
        rig="simulator",
        rate="1",
        loop="true",
        rviz="false",
        foxglove="true",
    )
