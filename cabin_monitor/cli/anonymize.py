"""cabin-monitor anonymize"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from cabin_monitor.cli.display import console, progress_bar
from cabin_monitor.cli.models import fetch_models
from cabin_monitor.cli.options import Cluster, Workers
from cabin_monitor.core.errors import InputError


class Mode(StrEnum):
    MASK = "mask"
    SWAP = "swap"


class Choice(StrEnum):
    RANDOM = "random"
    NEAREST = "nearest"


def anonymize(
    source: Annotated[
        Path, Argument(metavar="IN", help="An image, video or bag, or a folder of them.")
    ],
    out: Annotated[Path, Argument(metavar="OUT")],
    mode: Annotated[Mode | None, Option(help="mask by default.")] = None,
    surrogates: Annotated[
        Path | None, Option(help="Swap to the synthetic faces in this folder.")
    ] = None,
    choice: Annotated[Choice | None, Option(help="Of the surrogate; random by default.")] = None,
    seed: Annotated[int | None, Option(min=0, help="Choose the same surrogates again.")] = None,
    rig: Annotated[str | None, Option(help="Take the settings under masks from this rig.")] = None,
    escrow: Annotated[Path | None, Option(help="Seal who was there into this folder.")] = None,
    public_key: Annotated[list[str] | None, Option(help="For --escrow; from keygen.")] = None,
    keep_audio: Annotated[bool, Option("--keep-audio", help="Voices identify people.")] = False,
    keep_metadata: Annotated[
        bool, Option("--keep-metadata", help="Place, time and camera.")
    ] = False,
    drop_undecodable: Annotated[
        bool,
        Option(
            "--drop-undecodable", help="Leave out a bag's image topics that cannot be searched."
        ),
    ] = False,
    audit: Annotated[Path | None, Option(help="The audit page; OUT.audit.html by default.")] = None,
    workers: Workers = None,
    cluster: Cluster = None,
) -> None:
    """Mask or swap every face. Exits with 1 if a file of a folder had to be left out."""
    from cabin_monitor.core.settings import validated
    from cabin_monitor.privacy.settings import EscrowSettings, MaskSettings
    from cabin_monitor.replay.anonymize import run
    from cabin_monitor.replay.anonymize.session import Options
    from cabin_monitor.replay.fleet import Fleet

    if bool(escrow) != bool(public_key):
        raise InputError("--escrow and --public-key go together")
    if (surrogates or choice) and mode is Mode.MASK:
        raise InputError("--surrogates and --choice are for --mode swap")
    audit = audit or out.absolute().with_name(f"{out.absolute().name}.audit.html")
    if audit.suffix != ".html":
        raise InputError("--audit must end in .html")
    mode = Mode.SWAP if surrogates or choice else mode
    given = {
        "mode": mode,
        "surrogates": surrogates and surrogates.absolute(),
        "choice": choice,
        "seed": seed,
    }
    masks = _masks_of(rig) | {key: value for key, value in given.items() if value is not None}
    sealing = escrow and {"folder": escrow.absolute(), "public_keys": public_key}
    options = Options(
        validated(MaskSettings, masks, "the command's arguments"),
        validated(EscrowSettings, sealing, "--public-key") if sealing else None,
        keep_audio,
        keep_metadata,
        drop_undecodable,
    )
    fetch_models(identity=bool(escrow))
    with progress_bar() as bar:
        task = bar.add_task("Anonymizing", total=1)
        outcome = run.anonymize(
            source,
            out,
            options,
            Fleet(workers, cluster),
            lambda done: bar.update(task, completed=done),
        )
    run.write_audit(audit, out.name, outcome)
    for note in outcome.notes:
        console.print(note, style="dim", soft_wrap=True)
    for failure in outcome.failures:
        console.print(f"Left out: {failure}", style="red", soft_wrap=True)
    counts = outcome.counts
    blanked = f", {counts['blanked']} of them blanked" if counts["blanked"] else ""
    console.print(f"Wrote {out}: {counts['frames']} frames{blanked}. Check {audit}", soft_wrap=True)
    raise Exit(bool(outcome.failures))


def _masks_of(rig: str | None) -> dict[str, Any]:
    if not rig:
        return {}
    from cabin_monitor.graph.rig import load_rig

    return load_rig(rig).masks.model_dump()
