"""What was extracted from a drive or a photo, kept on disk for the next run and other workers."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from cabin_monitor import __version__
from cabin_monitor.core.files import replacing
from cabin_monitor.core.pixels import Array
from cabin_monitor.estimators.bundle import digest


def cached(cache: Path, key: str, compute: Callable[[], dict[str, Any]]) -> dict[str, Array]:
    if not (stored := cache / f"{digest(f'{__version__} {key}'.encode())[:32]}.npz").exists():
        with replacing(stored) as draft:
            np.savez(draft, **compute())
    with np.load(stored) as arrays:
        return dict(arrays)


def stored_model(cache: Path, model: bytes) -> Path:
    """Named by its digest. A task carries this path, which is lighter than the weights."""
    if not (path := cache.absolute() / digest(model)).exists():
        with replacing(path) as draft:
            draft.write_bytes(model)
    return path
