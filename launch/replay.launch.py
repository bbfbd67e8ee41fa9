"""The graph on a bag, under sim time: bag:=PATH, and rig:=FILE unless we recorded it."""

from cabin_monitor.ros.launching import Launch, describe


def generate_launch_description():
    return describe([Launch.playback, Launch.monitoring], bag=None, rig="", rate="1", loop="false")
