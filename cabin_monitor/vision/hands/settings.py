"""What the rig says about a view of the hands."""

from typing import Literal, Self

from pydantic import model_validator

from cabin_monitor.core.settings import Settings
from cabin_monitor.vision.settings import Fraction

Region = tuple[Fraction, Fraction, Fraction, Fraction]
Zone = Literal["wheel", "lap", "radio", "cupholder"]


class HandViewSettings(Settings):
    rotation_deg: Literal[0, 90, 180, 270] = 0
    mirrored: bool = False
    head: Region = (0, 0, 1, 1)  # Where the occupant's head is, and no neighbour's.
    zones: dict[Zone, Region] = {}  # noqa: RUF012

    @model_validator(mode="after")
    def _have_areas(self) -> Self:
        if any(
            left >= right or top >= bottom
            for left, top, right, bottom in (self.head, *self.zones.values())
        ):
            raise ValueError("a region must be [left, top, right, bottom] with some area")
        return self
