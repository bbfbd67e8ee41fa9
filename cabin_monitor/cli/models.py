"""cabin-monitor models"""

from pathlib import Path
from typing import Annotated

from typer import Option

from cabin_monitor.cli.display import console, progress_bar
from cabin_monitor.vision.models import MODELS, ensure_models


def models(
    to: Annotated[
        Path | None, Option(help="Fill this folder, for a vehicle with no network.")
    ] = None,
) -> None:
    """Download and check the face models. Other commands do so on first use."""
    folder = fetch_models(to)
    for model in MODELS:
        console.print(f"{folder / model.file_name}  {model.sha256}", soft_wrap=True)


def fetch_models(folder: Path | None = None) -> Path:
    with progress_bar() as bar:
        bar.add_task("Getting the face models (36 MB, once)", total=None)
        return ensure_models(folder)
