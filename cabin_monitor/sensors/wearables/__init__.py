"""Reads what wearables export, as packets like those of a live strap."""

from pathlib import Path

from cabin_monitor.core.errors import InputError
from cabin_monitor.sensors.table import is_table
from cabin_monitor.sensors.wearables import empatica, polar
from cabin_monitor.sensors.wearables.export import Export
from cabin_monitor.sensors.wearables.table import read_table


def is_export(path: Path) -> bool:
    if path.is_dir():
        return empatica.is_session(path) or bool(polar.logs_in(path))
    return is_table(path) or path.suffix.lower() in {".zip", ".hrm", ".fit"}


def read_export(path: Path, seat: str | None) -> Export:
    """Its packets are oldest first. Where a table has a seat column, `seat` chooses the rows."""
    suffix = path.suffix.lower()
    if suffix == ".zip" or (path.is_dir() and empatica.is_session(path)):
        export = empatica.read_session(path, seat or "")
    elif path.is_dir():
        export = Export.joined([read_export(log, seat) for log in polar.logs_in(path)])
    elif suffix == ".hrm":
        export = polar.read_hrm(path, seat or "")
    elif suffix == ".fit":
        from cabin_monitor.sensors.wearables.fit import read_fit

        export = read_fit(path, seat or "")
    else:
        export = polar.read_other_log(path, seat or "") or read_table(path, seat)
    if not export.messages:
        raise InputError(f"{path} has no readings" + (f" of {seat}" if seat else ""))
    export.packets.sort(key=lambda packet: packet.stamp)
    return export
