"""Finds the files that ship beside the code: `config/` and the message definitions."""

from pathlib import Path

# Resolved, so that `colcon build --symlink-install` leads back to the checkout.
_PACKAGE = Path(__file__).resolve().parents[1]


def shipped(name: str) -> Path:
    """A build copies these folders into the package; in a checkout they lie beside it."""
    installed = _PACKAGE / "share"
    return (installed if installed.is_dir() else _PACKAGE.parent) / name
