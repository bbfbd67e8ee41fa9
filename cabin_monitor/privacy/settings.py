"""What the rig says about masking."""

from pydantic import Field

from cabin_monitor.core.settings import Settings


class MaskSettings(Settings):
    margin: float = Field(1.5, ge=1.2)  # a mask's size over its face's
    hold_s: float = Field(1.5, ge=0.6, le=60)  # longer than the detector's sweep of the image
    look_ahead_s: float = Field(0.6, ge=0, le=2)  # offline only
    jpeg_quality: int = Field(80, ge=10, le=100)
