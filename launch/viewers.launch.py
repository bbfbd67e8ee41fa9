"""Markers, annotated images, RViz and Foxglove, beside a running graph: rig:=FILE."""

from cabin_monitor.ros.launching import Launch, describe


def generate_launch_description():
    return describe([Launch.viewers], rig=None, rviz="true", foxglove="false", use_sim_time="false")
