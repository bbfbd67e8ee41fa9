"""cabin-monitor replay"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cabin_monitor.cli.display import progress_bar, show_results
from cabin_monitor.cli.models import fetch_models
from cabin_monitor.core.errors import InputError


class Side(StrEnum):
    LEFT = "left"
    RIGHT = "right"


def replay(
    out: Annotated[Path, Option(help="Folder for the results; it may hold no earlier ones.")],
    recording: Annotated[Path | None, Argument(metavar="[BAG|VIDEO]")] = None,
    rig: Annotated[str | None, Option(help="Rig file, or the name of a shipped rig.")] = None,
    policy: Annotated[Path | None, Option(help="Alert policy, in place of the rig's.")] = None,
    can: Annotated[Path | None, Option(help="CAN log.")] = None,
    vehicle: Annotated[str | None, Option(help="Vehicle profile: a file, or rav4.")] = None,
    dbc: Annotated[Path | None, Option(help="DBC file, in place of the profile's.")] = None,
    can_channel: Annotated[str | None, Option(help="The log's channel to read.")] = None,
    vitals: Annotated[
        list[str] | None, Option(metavar="SEAT=FILE", help="A wearable's export.")
    ] = None,
    driver_side: Annotated[Side | None, Option(help="Where the wheel is; left by default.")] = None,
    offset: Annotated[
        list[str] | None,
        Option(metavar="FILE=SECONDS", help="It begins this long after the first input."),
    ] = None,
    audio: Annotated[Path | None, Option(help="The driver's voice, for a fatigue bundle.")] = None,
    bundle: Annotated[
        list[Path] | None, Option(metavar="DIR", help="Model bundle, in place of the rig's.")
    ] = None,
) -> None:
    """Run the graph on a recorded drive, without ROS."""
    from cabin_monitor.replay import offline
    from cabin_monitor.replay.drive import DriveFiles, open_drive
    from cabin_monitor.replay.results import require_free

    require_free(out)
    side = driver_side and driver_side.value
    by_seat = _by_seat(vitals or [])
    files = DriveFiles(
        recording,
        rig,
        policy,
        can,
        vehicle,
        dbc,
        can_channel,
        by_seat,
        side,
        bundle or (),
        audio,
        _offsets(offset or []),
    )
    drive = open_drive(files)
    if any(camera.topic in drive.supplied for camera in drive.rig.cameras.values()):
        fetch_models()
    with progress_bar() as bar:
        if bar.disable:
            summary = offline.replay(drive, out)
        else:
            length = max(source.last() + source.shift for source in drive.sources) - drive.start
            task = bar.add_task("Replaying", total=length or None)
            summary = offline.replay(drive, out, lambda done: bar.update(task, completed=done))
    show_results(summary, out)


def _offsets(arguments: list[str]) -> dict[Path, float]:
    from cabin_monitor.sensors.table import number

    try:
        pairs = (argument.rsplit("=", 1) for argument in arguments)
        return {Path(name).expanduser(): number(offset) for name, offset in pairs}
    except ValueError as error:
        raise InputError("--offset takes FILE=SECONDS, such as rr.csv=-12.5") from error


def _by_seat(arguments: list[str]) -> dict[str, Path]:
    files = {}
    for argument in arguments:
        seat, _, name = argument.partition("=")
        if not seat or not name:
            raise InputError(f"--vitals takes SEAT=FILE, such as driver=rr.csv, not '{argument}'")
        if seat in files:
            raise InputError(f"--vitals names the seat {seat} twice")
        files[seat] = Path(name).expanduser()
    return files
