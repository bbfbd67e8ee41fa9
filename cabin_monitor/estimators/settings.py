"""What the rig says about a learned estimate."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from cabin_monitor.core.samples import DRIVER
from cabin_monitor.core.settings import Settings

# None: no estimate
Choice = Annotated[Literal["shipped"] | Path | None, Field(union_mode="left_to_right")]


class EstimatorSettings(Settings):
    bundle: Choice = "shipped"
    seats: dict[str, Choice] = Field(default_factory=dict)  # in place of `bundle`
    hop_s: int = Field(1, ge=1, le=10)

    def choice_for(self, seat: str) -> Choice:
        return self.seats.get(seat, self.bundle)


class StressSettings(EstimatorSettings):
    hop_s: int = Field(5, ge=1, le=10)


class FatigueSettings(StressSettings):
    """For the driver alone. With the shipped bundle, it goes by the signs in the face."""

    seats: dict[str, Choice] = Field(default_factory=dict, max_length=0)
    baseline_s: float = Field(600, ge=60)

    def choice_for(self, seat: str) -> Choice:
        return self.bundle if seat == DRIVER and self.bundle != "shipped" else None
