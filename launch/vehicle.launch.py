"""The graph in the car: rig:=FILE."""

from cabin_monitor.ros.launching import Launch, describe


def generate_launch_description():
    return describe([Launch.monitoring], rig=None, use_sim_time="false")
