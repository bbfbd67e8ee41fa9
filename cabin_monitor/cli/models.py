"""cabin-monitor models"""

from pathlib import Path
from typing import Annotated

from typer import Option

from cabin_monitor.cli.display import console, progress_bar
from cabin_monitor.vision.models import IDENTITY, MODELS, ensure_models


def models(
    to: Annotated[
        Path | None, Option(help="Fill this folder, for a vehicle with no network.")
    ] = None,
    escrow: Annotated[bool, Option("--escrow", help="Also the identity model (100 MB).")] = False,
) -> None:
    """Download and check the face models. Other commands do so on first use."""
    folder = fetch_models(to, identity=escrow)
    for model in (*MODELS, *[IDENTITY] * escrow):
        console.print(f"{folder / model.file_name}  {model.sha256}", soft_wrap=True)


def fetch_models(folder: Path | None = None, *, identity: bool = False) -> Path:
    with progress_bar() as bar:
        bar.add_task("Getting the face models, once", total=None)
        return ensure_models(folder, (*MODELS, *[IDENTITY] * identity))
