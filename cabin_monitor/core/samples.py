"""What flows between stages. The `.msg` file of the same name documents each field.

`stamp` is the message's `header.stamp`, and None is its NaN.
"""

from dataclasses import dataclass
from enum import IntEnum, StrEnum
from typing import Protocol

from cabin_monitor.core.geometry import Box
from cabin_monitor.core.pixels import Array, Pixels, Points

DRIVER = "driver"
NEAR_FACE = "near_face"  # The view of the hands that a seat's own camera gives.
UNKNOWN = "unknown"  # The label of an estimate that has no answer.


class Sample(Protocol):
    @property
    def stamp(self) -> int: ...


class CameraHealth(StrEnum):
    OK = "ok"
    DARK = "dark"
    CORRUPT = "corrupt"
    FAILED = "failed"
    FROZEN = "frozen"
    MOVING = "moving"
    STALLED = "stalled"
    NO_ANGLE = "no_angle"


class PanHealth(StrEnum):
    OK = "ok"
    STALLED = "stalled"
    OFFLINE = "offline"


class Switch(StrEnum):
    UNKNOWN = "unknown"
    ON = "on"
    OFF = "off"


class Gear(StrEnum):
    UNKNOWN = "unknown"
    PARK = "park"
    REVERSE = "reverse"
    NEUTRAL = "neutral"
    DRIVE = "drive"


class Visibility(StrEnum):
    TRACKED = "tracked"
    LOST = "lost"
    UNSEEN = "unseen"
    UNLIT = "unlit"


class Gaze(StrEnum):
    ROAD = "road"
    LEFT = "left"
    RIGHT = "right"
    DOWN = "down"
    UP = "up"
    UNKNOWN = "unknown"


class Eyes(StrEnum):
    OPEN = "open"
    CLOSED = "closed"
    UNOBSERVABLE = "unobservable"


class Contact(StrEnum):
    UNKNOWN = "unknown"
    YES = "yes"
    NO = "no"


class Kind(StrEnum):
    DISTRACTION = "distraction"
    MICROSLEEP = "microsleep"
    SLEEP = "sleep"
    UNRESPONSIVE = "unresponsive"
    YAWN = "yawn"
    PULSE_LOW = "pulse_low"
    PULSE_HIGH = "pulse_high"
    IRREGULAR_RHYTHM = "irregular_rhythm"
    BREATHING = "breathing"
    ABNORMAL = "abnormal"
    STRESS = "stress"
    FATIGUE = "fatigue"
    PHONE = "phone"
    HANDS_OFF = "hands_off"
    DEGRADED = "degraded"


class Level(IntEnum):
    NOTICE = 1
    WARNING = 2
    CRITICAL = 3


class Status(StrEnum):
    UNKNOWN = "unknown"
    EMPTY = "empty"
    NORMAL = "normal"
    NOTICE = "notice"
    WARNING = "warning"
    CRITICAL = "critical"


@dataclass(frozen=True, slots=True, eq=False)
class Frame:
    """A decoded BGR image, or None for one that would not decode. Never leaves its process."""

    stamp: int
    pixels: Pixels | None
    hurried: bool = False  # The process is overloaded, so passengers can wait.


@dataclass(frozen=True, slots=True, eq=False)
class Head:
    """A followed face, for swapping and escrow. It identifies, so it never leaves its process."""

    person: str  # the seat, where there are seats
    box: Box
    points: Points
    yaw_deg: float  # to the image's right
    pitch_deg: float
    roll_deg: float
    eyes: float | None = None  # 0 shut, 1 as open as usual; None if they cannot be seen
    iris: float = 0.0
    mouth: float = 0.0


@dataclass(frozen=True, slots=True, eq=False)
class ScannedFrame:
    """A frame and where its faces are, in pixels. Never leaves its process."""

    stamp: int
    pixels: Pixels
    faces: tuple[Box, ...] | None  # None: nobody could look.
    unwatched: tuple[Box, ...] = ()  # Where a face that was not found could be.
    heads: tuple[Head, ...] = ()
    doubt: float = 0.0  # How near something unmasked came to counting as a face, from 0 to 1.
    stop: float | None = None  # of a pan camera


@dataclass(frozen=True, slots=True, eq=False)
class ThermalFrame:
    """One channel, at the camera's own depth. Never leaves its process."""

    stamp: int
    pixels: Pixels | None


@dataclass(frozen=True, slots=True)
class Sound:
    """One channel of 16-bit samples that end at the stamp."""

    stamp: int
    data: bytes


@dataclass(frozen=True, slots=True, eq=False)
class Glimpse:
    """A second of one modality, as numbers that could identify. Never leaves its process."""

    stamp: int
    modality: str
    values: Array


@dataclass(frozen=True, slots=True, eq=False)
class Look:
    """One hand in one view."""

    x: float
    y: float
    location: str = ""
    at_ear: bool = False
    raised: bool = False
    features: Array | None = None
    visible: bool = True  # A bundle also gets the place where a hidden hand should be.


@dataclass(frozen=True, slots=True, eq=False)
class HandLook:
    """Its features show the face too, so it never leaves its process."""

    stamp: int
    view: str
    left: Look | None
    right: Look | None


@dataclass(frozen=True, slots=True)
class Hand:
    side: str
    held: str = UNKNOWN
    object_probabilities: tuple[float, ...] = ()
    location: str = UNKNOWN
    location_probabilities: tuple[float, ...] = ()
    at_ear: bool = False
    raised: bool = False
    views: tuple[str, ...] = ()
    x: tuple[float, ...] = ()
    y: tuple[float, ...] = ()


@dataclass(frozen=True, slots=True)
class Hands:
    stamp: int
    seat: str
    hands: tuple[Hand, ...]
    working_views: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class MaskedImage:
    """Travels as sensor_msgs/CompressedImage."""

    stamp: int
    frame_id: str
    data: bytes
    format: str = "bgr8; jpeg compressed bgr8"


@dataclass(frozen=True, slots=True)
class CanFrame:
    stamp: int
    id: int
    is_extended: bool
    data: bytes


@dataclass(frozen=True, slots=True)
class PanCommand:
    stamp: int
    camera: str
    angle_deg: float | None


@dataclass(frozen=True, slots=True)
class PanState:
    stamp: int
    camera: str
    angle_deg: float | None
    target_deg: float | None
    health: PanHealth


@dataclass(frozen=True, slots=True)
class Acknowledgement:
    stamp: int
    seat: str
    kind: str


@dataclass(frozen=True, slots=True)
class SeatSignals:
    seat: str
    belt: Switch = Switch.UNKNOWN
    occupied: Switch = Switch.UNKNOWN


@dataclass(frozen=True, slots=True)
class VehicleState:
    stamp: int
    speed_mps: float | None = None
    steering_deg: float | None = None
    accelerator: float | None = None
    brake: Switch = Switch.UNKNOWN
    indicator_left: Switch = Switch.UNKNOWN
    indicator_right: Switch = Switch.UNKNOWN
    gear: Gear = Gear.UNKNOWN
    seats: tuple[SeatSignals, ...] = ()


@dataclass(frozen=True, slots=True)
class Vitals:
    stamp: int
    seat: str
    heart_rate_bpm: float | None = None
    rr_ms: tuple[float, ...] = ()
    contact: Contact = Contact.UNKNOWN
    breaths_per_minute: float | None = None
    breathing_derived: bool = False
    skin_conductance_us: float | None = None
    skin_temperature_c: float | None = None
    motion_mps2: float | None = None
    battery: float | None = None


@dataclass(frozen=True, slots=True)
class FaceObservation:
    seat: str
    visibility: Visibility
    gaze: Gaze = Gaze.UNKNOWN
    eyes: Eyes = Eyes.UNOBSERVABLE
    unobservable_cause: str = ""
    head_yaw_deg: float | None = None
    head_pitch_deg: float | None = None
    head_roll_deg: float | None = None
    gaze_yaw_deg: float | None = None
    eye_openness: float | None = None
    mouth_openness: float | None = None
    perclos: float | None = None
    blinks_per_minute: float | None = None
    blink_s: float | None = None
    yawn_s: float | None = None
    calibration: float = 0.0
    forward_yaw_deg: float | None = None
    forward_pitch_deg: float | None = None
    face_x: float | None = None
    face_y: float | None = None
    face_width: float | None = None
    face_height: float | None = None

    @property
    def is_away(self) -> bool | None:
        """Whether the eyes are off the road, as those of a lost face are; None if unknown."""
        if self.visibility is Visibility.LOST:
            return True
        return None if self.gaze is Gaze.UNKNOWN else self.gaze is not Gaze.ROAD


@dataclass(frozen=True, slots=True)
class CameraObservation:
    stamp: int
    camera: str
    health: CameraHealth
    faces: tuple[FaceObservation, ...]
    pan_deg: float | None = None


@dataclass(frozen=True, slots=True)
class Modality:
    name: str
    present: bool
    age_s: float | None
    coverage: float


@dataclass(frozen=True, slots=True)
class SeatWindow:
    seat: str
    modalities: tuple[Modality, ...]
    channels: tuple[str, ...] = ()
    values: tuple[float, ...] = ()


@dataclass(frozen=True, slots=True)
class CabinWindow:
    stamp: int
    length_s: float
    seats: tuple[SeatWindow, ...]


@dataclass(frozen=True, slots=True)
class Embedding:
    modality: str
    values: tuple[float, ...]
    reconstructed: bool
    uncertainty: float


@dataclass(frozen=True, slots=True)
class SeatFeatures:
    stamp: int
    seat: str
    embeddings: tuple[Embedding, ...]
    problem: str = ""


@dataclass(frozen=True, slots=True)
class Contribution:
    modality: str
    share: float
    reconstructed: bool = False


@dataclass(frozen=True, slots=True)
class Estimate:
    stamp: int
    seat: str
    kind: Kind
    label: str
    cause: str
    classes: tuple[str, ...] = ()
    probabilities: tuple[float, ...] = ()
    concern: float | None = None
    threshold: float | None = None
    highest_level: Level = Level.CRITICAL
    contributions: tuple[Contribution, ...] = ()


@dataclass(frozen=True, slots=True)
class Alert:
    stamp: int
    seat: str
    kind: Kind
    level: Level
    source: str
    start: int
    cause: str
    active: bool = True
    stale: bool = False
    acknowledged: bool = False

    @property
    def is_about_occupant(self) -> bool:
        return self.kind is not Kind.DEGRADED


@dataclass(frozen=True, slots=True)
class SeatState:
    seat: str
    status: Status
    cause: str
    alerts: tuple[Alert, ...]
    occupied: Switch = Switch.UNKNOWN


@dataclass(frozen=True, slots=True)
class CabinState:
    stamp: int
    seats: tuple[SeatState, ...]


@dataclass(frozen=True, slots=True)
class DriveInfo:
    stamp: int
    format_version: int
    software_version: str
    rig_json: str
    model_hashes: tuple[str, ...]
    notes: tuple[str, ...] = ()
