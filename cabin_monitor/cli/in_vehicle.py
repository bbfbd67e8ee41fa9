"""cabin-monitor doctor, calibrate and scan: the commands of an afternoon in the car."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from cabin_monitor.cli.display import console, progress_bar
from cabin_monitor.cli.replay import Side
from cabin_monitor.core.samples import CanFrame

Seconds = Annotated[float, Option(min=1, max=600, help="How long to listen.")]


def doctor(
    rig: Annotated[str, Option(help="Rig file, or the name of a shipped rig.")],
    seconds: Seconds = 5,
) -> None:
    """Check a rig against this machine and its running drivers. Exits with 1 on a problem."""
    from cabin_monitor.core.errors import InputError
    from cabin_monitor.graph import checks
    from cabin_monitor.graph.rig import load_rig

    settings = load_rig(rig)
    findings = list(checks.check_installation(settings))
    frames: list[CanFrame] = []
    with progress_bar() as bar:
        bar.add_task("Listening", total=None)
        try:
            from cabin_monitor.ros.topic_checks import check_topics
        except InputError as error:
            findings.append(checks.Finding("ROS", str(error)))
        else:
            heard, frames = check_topics(settings, seconds)
            findings += heard
        if vehicle := settings.vehicle:
            if vehicle.bus:
                bus, frames = checks.listen_to_bus(vehicle.bus, seconds)
                findings.append(bus)
            findings.append(checks.check_vehicle(vehicle, frames))
    for subject, problem in findings:
        line = f"PROBLEM  {subject}: {problem}" if problem else f"ok       {subject}"
        console.print(line, style="red" if problem else "green", soft_wrap=True)
    raise Exit(any(finding.problem for finding in findings))


def calibrate(
    recording: Annotated[
        Path, Argument(help="A short video, bag or recording, everybody looking ahead.")
    ],
    out: Annotated[Path, Option(help="Empty folder for rig.yaml and the pictures.")],
    rig: Annotated[str | None, Option(help="The rig to improve.")] = None,
    driver_side: Annotated[Side | None, Option(help="Where the wheel is; left by default.")] = None,
    labels: Annotated[
        Path | None, Option(help="Where the hands were when; else on the wheel.")
    ] = None,
) -> None:
    """Propose seat regions, forward directions, pan angles and hand zones, and draw them."""
    from cabin_monitor.replay import calibrate as proposals
    from cabin_monitor.replay.drive import DriveFiles, open_drive
    from cabin_monitor.replay.labels import Labels

    drive = open_drive(DriveFiles(recording, rig, driver_side=driver_side and driver_side.value))
    with progress_bar() as bar:
        bar.add_task("Watching", total=None)
        lines = proposals.calibrate(drive, out, Labels(labels, [recording]) if labels else None)
    console.print(
        *lines, f"Wrote {out / 'rig.yaml'}; check the pictures beside it.", sep="\n", soft_wrap=True
    )


def scan(seconds: Seconds = 8) -> None:
    """List the Bluetooth heart-rate straps nearby. A strap must be worn to show."""
    from cabin_monitor.sensors import strap

    with progress_bar() as bar:
        bar.add_task("Scanning", total=None)
        nearby = strap.scan(seconds)
    lines = [f"{one.address}  {one.rssi_dbm} dBm  {one.name}" for one in nearby]
    console.print(*(lines or ["No strap found."]), sep="\n")
