"""What `cabin-monitor doctor` can find out without ROS."""

import importlib.metadata
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.samples import CanFrame
from cabin_monitor.graph.bundles import fingerprints
from cabin_monitor.graph.hands import hands_bundle
from cabin_monitor.graph.rig import Rig
from cabin_monitor.sensors.vehicle_profile import BusSettings, VehicleSettings
from cabin_monitor.vision.models import IDENTITY, MODELS, missing_models, model_folder


class Finding(NamedTuple):
    subject: str
    problem: str  # Empty if all is well.


def check_installation(rig: Rig) -> Iterator[Finding]:
    if rig.cameras:
        wanted, option = ((*MODELS, IDENTITY), " --escrow") if rig.escrow else (MODELS, "")
        missing = ", ".join(model.file_name for model in missing_models(model_folder(), wanted))
        yield Finding(
            "models",
            missing
            and f"{missing} missing from {model_folder()}; run 'cabin-monitor models{option}'",
        )
    try:
        if [*fingerprints(rig), *filter(None, [hands_bundle(rig)])]:
            yield Finding("bundles", "")
    except InputError as error:
        yield Finding("bundles", str(error))
    opencvs = sorted(
        {d.name for d in importlib.metadata.distributions() if (d.name or "").startswith("opencv-")}
    )
    yield Finding(
        "OpenCV",
        f"{' and '.join(opencvs)} overwrite each other; keep one" if len(opencvs) > 1 else "",
    )
    for name, camera in rig.cameras.items():
        if camera.device and camera.device.driver == "v4l2":
            yield Finding(f"camera {name}", _access_problem(camera.device.path, "video"))
        if camera.pan and camera.pan.backend == "dynamixel":
            yield Finding(f"servo of {name}", _access_problem(camera.pan.dynamixel.port, "dialout"))


def _access_problem(path: str, group: str) -> str:
    if not Path(path).exists():
        return f"{path} does not exist"
    return (
        "" if os.access(path, os.R_OK | os.W_OK) else f"no access to {path}; join the group {group}"
    )


def check_vehicle(vehicle: VehicleSettings, frames: list[CanFrame]) -> Finding:
    """Holds the DBC against the profile, and against frames heard on the bus, if any."""
    from cabin_monitor.sensors.can_decoder import SignalDecoder

    try:
        decoder = SignalDecoder(vehicle)
    except (InputError, OSError) as error:
        return Finding("DBC", str(error))
    speeds = [
        speed
        for frame in frames
        if (speed := decoder.decode(frame).get(("speed_mps", ""))) is not None
    ]
    problem = ""
    if frames and not speeds:
        problem = f"none of {len(frames)} frames is {vehicle.profile.speed.message}: "
        problem += "the DBC is another vehicle's, or this is another bus"
    elif absurd := [speed for speed in speeds if not -15 < float(speed) < 85]:
        problem = (
            f"it decodes a speed of {float(absurd[0]) * 3.6:.0f} km/h: the DBC is another vehicle's"
        )
    return Finding("DBC", problem)


def listen_to_bus(settings: BusSettings, duration_s: float) -> tuple[Finding, list[CanFrame]]:
    from cabin_monitor.sensors.can_bus import open_bus

    frames, end = [], time.monotonic() + duration_s
    try:
        with open_bus(settings) as bus:
            while time.monotonic() < end:
                if (heard := bus.recv(0.1)) and not heard.is_error_frame:
                    frames.append(
                        CanFrame(0, heard.arbitration_id, heard.is_extended_id, bytes(heard.data))
                    )
    except Exception as error:  # Each of python-can's drivers has errors of its own.
        return Finding("CAN bus", str(error)), []
    return Finding(
        "CAN bus", "" if frames else "no frames; check the ignition, the wiring and the bitrate"
    ), frames
