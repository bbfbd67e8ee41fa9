"""cabin-monitor keygen, reidentify and escrow"""

from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.table import Table
from rich.text import Text
from typer import Argument, Exit, Option

from cabin_monitor.cli.display import console
from cabin_monitor.cli.models import fetch_models
from cabin_monitor.core.errors import InputError
from cabin_monitor.core.pixels import Array
from cabin_monitor.core.stamps import SECOND, nanoseconds, seconds

if TYPE_CHECKING:
    from cabin_monitor.privacy.vault import Stay

Folder = Annotated[Path, Argument(metavar="ESCROW", help="The escrow folder.")]
Seat = Annotated[str | None, Option(help="The seat.")]
Time = Annotated[
    str | None, Option(help="A date and time, UTC unless it says; or seconds, into a video.")
]
RecordId = Annotated[str | None, Option(metavar="ID", help="From 'escrow list'.")]
Reason = Annotated[str, Option(help="Goes into the access log.")]
_DATES_FROM = 1_000_000_000 * SECOND

escrow = typer.Typer(
    help="List and erase sealed identities; no key is needed.", rich_markup_mode=None
)


def keygen(
    out: Annotated[Path, Argument(help="File for the private key. Keep it out of the car.")] = Path(
        "escrow.key"
    ),
) -> None:
    """Make a key pair for escrow, and print the public key."""
    from cabin_monitor.privacy.vault import write_private_key

    public = write_private_key(out)
    typer.echo(f"Wrote the private key to {out}. For escrow.public_keys in the rig:", err=True)
    print(public)


def reidentify(
    folder: Folder,
    key: Annotated[Path, Option(help="The private key's file.")],
    candidates: Annotated[
        Path, Option(help="Folder with a photo, or a folder of photos, per person.")
    ],
    face: Annotated[Path | None, Option(help="A picture of the swapped face.")] = None,
    seat: Seat = None,
    time: Time = None,
    record: RecordId = None,
    reason: Reason = "",
) -> None:
    """Open one record and say which candidate it is. Exits with 1 on 'no match'."""
    from cabin_monitor.privacy import reidentify as escrowed
    from cabin_monitor.privacy.vault import Vault, read_private_key

    if not (face or record or (seat and time)):
        raise InputError("say which record: --face, or --seat and --time, or --record")
    vault, private_key = Vault(folder), read_private_key(key)
    vault.shelf()
    fetch_models(identity=True)
    query = escrowed.Query(_largest_face(face) if face else None, seat, _stamp(time), record)
    answer = escrowed.reidentify(vault, private_key, query, _candidates(candidates), reason)
    console.print("Record {}: {}, {}, {} to {}".format(*_cells(answer.stay)), soft_wrap=True)
    if answer.match is None:
        console.print("no match")
        raise Exit(1)
    distance, others = answer.distances[answer.match], list(answer.distances.values())[1:]
    runner_up = f"; the next is at {others[0]:.2f}" if others else ""
    console.print(f"match: {answer.match} (distance {distance:.2f}{runner_up})", soft_wrap=True)


@escrow.command("list")
def list_records(folder: Folder) -> None:
    """Show each record's seat and times."""
    from cabin_monitor.privacy.vault import Vault

    records, damaged = Vault(folder).shelf()
    table = Table("record", "source", "seat", "from", "to", box=None, pad_edge=False)
    for column in table.columns:
        column.overflow = "fold"
    table.columns[0].min_width = 16
    for stay in sorted((one.stay for one in records.values()), key=lambda stay: stay.start_ns):
        table.add_row(*map(Text, _cells(stay)))
    console.print(table, *(f"damaged: {path}" for path in damaged), sep="\n")


@escrow.command()
def prune(folder: Folder, days: Annotated[float, Option(min=0, help="How long to keep.")]) -> None:
    """Erase the records that were sealed longer ago."""
    from cabin_monitor.privacy.vault import Vault

    vault = Vault(folder)
    vault.erase(expired := list(vault.expired(days)), "retention")
    console.print(f"Erased {len(expired)} records.")


@escrow.command()
def erase(
    folder: Folder,
    seat: Seat = None,
    time: Time = None,
    record: RecordId = None,
    everything: Annotated[bool, Option("--all", help="Every record.")] = False,
    reason: Reason = "",
) -> None:
    """Erase the records that fit, for good."""
    from cabin_monitor.privacy.reidentify import Query, fits
    from cabin_monitor.privacy.vault import SUFFIX, Vault

    if everything == bool(seat or time or record) or (seat and not (time or record)):
        raise InputError("say what to erase: --record, or --time with or without --seat, or --all")
    vault, query = Vault(folder), Query(None, seat, _stamp(time), record)
    records, damaged = vault.shelf()
    paths = [path for path, one in records.items() if fits(one.stay, query)]
    paths = (
        list(folder.glob(f"*{SUFFIX}"))
        if everything
        else paths + [p for p in damaged if p.stem == record]
    )
    if not paths and not everything:
        raise InputError(f"no record in {folder} fits that")
    vault.erase(paths, reason)
    console.print(f"Erased {len(paths)} records.")


def _stamp(time: str | None) -> int | None:
    from cabin_monitor.sensors.table import number
    from cabin_monitor.sensors.time_column import date_and_time

    if time is None:
        return None
    try:
        return date_and_time(time) if set(time) & set(":T") else nanoseconds(number(time))
    except ValueError as error:
        raise InputError(f"--time '{time}' {error}") from error


def _cells(stay: "Stay") -> list[str]:
    times = (
        f"{datetime.fromtimestamp(seconds(t), UTC):%F %T}Z"
        if t >= _DATES_FROM
        else f"{seconds(t):.1f} s"
        for t in (stay.start_ns, stay.end_ns)
    )
    return [stay.id, stay.source, stay.seat, *times]


def _largest_face(path: Path) -> Array:
    from cabin_monitor.graph.anonymizers import identities_in
    from cabin_monitor.replay.anonymize.picture import read_picture

    if not (identities := identities_in(read_picture(path)[1])):
        raise InputError(f"no face was found in {path}")
    return identities[0]


def _candidates(folder: Path) -> dict[str, Array]:
    import numpy as np

    from cabin_monitor.replay.anonymize.picture import SUFFIXES

    found: dict[str, list[Array]] = {}
    for path in sorted(folder.rglob("[!.]*")):
        if path.suffix.lower() in SUFFIXES:
            name = path.stem if path.parent == folder else path.relative_to(folder).parts[0]
            try:
                found.setdefault(name, []).append(_largest_face(path))
            except InputError as error:
                console.print(f"Passed over: {error}", style="yellow", soft_wrap=True)
    if not any(found.values()):
        raise InputError(f"{folder} holds no photo of a face")
    return {name: np.array(identities) for name, identities in found.items() if identities}
