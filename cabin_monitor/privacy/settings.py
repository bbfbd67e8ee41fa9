"""What the rig says about masks, swapped faces and escrow."""

from pathlib import Path
from typing import Literal

import pyrage
from pydantic import Field, field_validator

from cabin_monitor.core.settings import Settings


class MaskSettings(Settings):
    margin: float = Field(1.5, ge=1.2)  # a mask's size over its face's
    hold_s: float = Field(1.5, ge=0.6, le=60)  # longer than the detector's sweep of the image
    look_ahead_s: float = Field(0.6, ge=0, le=2)  # offline only
    jpeg_quality: int = Field(80, ge=10, le=100)
    mode: Literal["mask", "swap"] = "mask"
    surrogates: Path | None = None  # a folder of synthetic faces; None: painted by code
    choice: Literal["random", "nearest"] = "random"
    seed: int | None = Field(None, ge=0)  # None: other surrogates on every trip


class EscrowSettings(Settings):
    folder: Path
    public_keys: tuple[str, ...] = Field(min_length=1)
    retention_days: float = Field(30, gt=0)

    @field_validator("public_keys")
    @classmethod
    def _are_public(cls, keys: tuple[str, ...]) -> tuple[str, ...]:
        for number, key in enumerate(keys, start=1):
            try:
                pyrage.x25519.Recipient.from_str(key)
            except pyrage.RecipientError:
                # Never quoted: it may be a private key, put here by mistake.
                raise ValueError(f"key {number} is not a public key such as age1...") from None
        return keys
