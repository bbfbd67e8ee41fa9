"""What the rig says about a camera and about face perception."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from cabin_monitor.core.settings import Settings

Fraction = Annotated[float, Field(ge=0, le=1)]
Angle = Annotated[float, Field(gt=0, le=90)]


class SeatView(Settings):
    """Where a camera sees a seat."""

    # Left, top, right, bottom of where the face can be, in fractions of the image.
    region: tuple[Fraction, Fraction, Fraction, Fraction] = (0.15, 0, 0.85, 1)
    pan_deg: float | None = None  # Where a pan camera stops for this seat.
    # The head's pose in this image when its owner looks ahead: to the image's right, and up.
    forward_yaw_deg: float | None = Field(None, ge=-90, le=90)
    forward_pitch_deg: float | None = Field(None, ge=-60, le=60)

    @model_validator(mode="after")
    def _has_an_area(self) -> Self:
        left, top, right, bottom = self.region
        if left >= right or top >= bottom:
            raise ValueError("region must be [left, top, right, bottom] with some area")
        return self


class CameraSettings(Settings):
    rotation_deg: Literal[0, 90, 180, 270] = 0  # clockwise, to make the image upright
    frozen_after_s: float | None = Field(0.8, gt=0)  # None: equal frames are no fault.
    mirrored: bool = False
    sees_others: bool = True  # False: nobody can be outside the regions, so that is not masked.
    seats: dict[str, SeatView] | None = None  # None: a dashcam's view of a five-seat car


class FaceSettings(Settings):
    driver_hz: float = Field(30, ge=2)
    passenger_hz: float = Field(15, ge=2)
    still_s: float = Field(0.2, ge=0, le=1)  # The longest that a fit stands; 0: every frame anew.
    road_yaw_deg: Angle = 30
    road_down_deg: Angle = 20
    road_up_deg: Angle = 30
    calibration_s: float = Field(30, gt=0)
    closed_below: Fraction = 0.35  # of the person's open-eye level
    yawn_above: float = Field(0.35, gt=0)  # lip gap over mouth width
