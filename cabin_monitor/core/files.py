"""Writes a file so that it is either whole or absent."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a hidden name with the same ending to write to; it becomes `path` if all goes well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{os.getpid()}-{path.name}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def signature(path: Path) -> str:
    """Changes whenever the file, or a file in the folder, does."""
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    return repr([(str(one.resolve()), one.stat().st_size, one.stat().st_mtime_ns) for one in files])
