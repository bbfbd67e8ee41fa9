"""The rig file: which sensors watch which seats, and every setting."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, Self

import yaml
from pydantic import Field, field_validator, model_validator

from cabin_monitor.alerts.policy import Policy, default_policy
from cabin_monitor.core.errors import InputError
from cabin_monitor.core.resources import shipped
from cabin_monitor.core.samples import DRIVER, NEAR_FACE, Kind
from cabin_monitor.core.seats import SeatSensors
from cabin_monitor.core.settings import Settings, read_yaml, validated
from cabin_monitor.estimators.hands import Fusion
from cabin_monitor.estimators.settings import EstimatorSettings, FatigueSettings, StressSettings
from cabin_monitor.estimators.windows import WindowSettings
from cabin_monitor.graph import topics
from cabin_monitor.privacy.settings import EscrowSettings, MaskSettings
from cabin_monitor.sensors.pan.settings import PanSettings
from cabin_monitor.sensors.settings import (
    AudioSettings,
    CaptureSettings,
    ThermalSettings,
    WearableSettings,
)
from cabin_monitor.sensors.vehicle_profile import VehicleProfile, VehicleSettings
from cabin_monitor.viewing.scene import ViewerSettings
from cabin_monitor.vision.hands.settings import HandViewSettings
from cabin_monitor.vision.settings import CameraSettings, FaceSettings

CAR_SEATS = (DRIVER, "front_passenger", "rear_left", "rear_middle", "rear_right")
LEARNED = (Kind.ABNORMAL, Kind.STRESS, Kind.FATIGUE)  # Each has a bundle, and a key of the rig.


class Camera(CameraSettings):
    topic: str  # With a device, only the name under which a bag would hold its images.
    compressed: bool | None = None  # None: whether the topic ends in /compressed
    device: CaptureSettings | None = None
    pan: PanSettings | None = None
    position_m: tuple[float, float, float] = (1.7, 0, 1.15)  # for the viewers

    @property
    def is_compressed(self) -> bool:
        return self.topic.endswith("/compressed") if self.compressed is None else self.compressed

    @property
    def pan_angles(self) -> dict[str, float]:
        views = (self.seats or {}).items()
        return {seat: view.pan_deg for seat, view in views if view.pan_deg is not None}

    @model_validator(mode="after")
    def _can_reach_its_seats(self) -> Self:
        if self.seats == {}:
            raise ValueError("seats is empty; leave it out to have them found")
        if self.pan is None and self.pan_angles:
            raise ValueError("a seat has pan_deg, but the camera has no pan")
        if self.pan:
            if not self.seats or len(self.pan_angles) < len(self.seats):
                raise ValueError("a pan camera needs seats, each with its pan_deg")
            self.pan.check_stops(self.pan_angles.values())
        return self


class HandView(HandViewSettings):
    """It has one source: a topic, a device, or one of the rig's cameras."""

    topic: str | None = None
    device: CaptureSettings | None = None
    camera: str | None = None

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if bool(self.camera) == bool(self.topic or self.device):
            raise ValueError("a hand view needs a topic or a device, or else a camera")
        return self


class HandsSettings(Settings):
    seat: str = DRIVER
    near_face: bool = True  # Look for a hand at the ear in the seat's own camera.
    views: dict[str, HandView] = Field(default_factory=dict)
    rate_hz: float = Field(5, ge=2, le=30)
    bundle: Path | None = None
    fusion: Fusion = "late"  # with a bundle


class RecorderSettings(Settings):
    folder: Path
    split_mb: float = Field(500, gt=0)
    min_free_mb: float = Field(1000, ge=0)
    around_alerts_s: float | None = Field(None, gt=0, le=120)  # None: the whole drive
    raw_folder: Path | None = None

    @model_validator(mode="after")
    def _keeps_raw_drives_apart(self) -> Self:
        if self.raw_folder and self.raw_folder.resolve().is_relative_to(self.folder.resolve()):
            raise ValueError("raw_folder must lie outside folder, which is safe to share")
        if self.raw_folder and self.around_alerts_s:
            raise ValueError("raw_folder takes whole drives, so it cannot go with around_alerts_s")
        return self


class Lateness(Settings):
    """How long after its stamp a sample may arrive and still take its turn."""

    camera_s: float = Field(0.07, ge=0, le=1)
    vehicle_s: float = Field(0.07, ge=0, le=1)
    wearable_s: float = Field(2, ge=0, le=5)


class Rig(Settings):
    version: Literal[1] = 1
    driver_side: Literal["left", "right"] = "left"
    network: Literal["localhost", "subnet"] = "localhost"
    seats: tuple[str, ...] = Field(CAR_SEATS, min_length=1)
    cameras: dict[str, Camera] = Field(default_factory=dict)
    wearables: dict[str, WearableSettings] = Field(default_factory=dict)
    vehicle: VehicleSettings | None = None
    thermal: ThermalSettings | None = None
    audio: AudioSettings | None = None
    policy: Policy = Field(default_factory=default_policy)
    face: FaceSettings = FaceSettings()
    masks: MaskSettings = MaskSettings()
    escrow: EscrowSettings | None = None
    windows: WindowSettings = WindowSettings()
    abnormal: EstimatorSettings = EstimatorSettings()
    stress: StressSettings = StressSettings()
    fatigue: FatigueSettings = FatigueSettings()
    hands: HandsSettings = HandsSettings()
    lateness: Lateness = Lateness()
    recorder: RecorderSettings | None = None
    viewers: ViewerSettings = ViewerSettings()

    @property
    def records_raw(self) -> bool:
        return bool(self.recorder and self.recorder.raw_folder)

    def to_yaml(self) -> str:
        return yaml.safe_dump(self.model_dump(mode="json"), sort_keys=False, allow_unicode=True)

    def seats_of(self, camera: str) -> list[str]:
        views = self.cameras[camera].seats
        return [seat for seat in self.seats if seat in (CAR_SEATS if views is None else views)]

    def camera_of(self, seat: str) -> str | None:
        return next((name for name in self.cameras if seat in self.seats_of(name)), None)

    def wearable_topic(self, seat: str) -> str:
        return self.wearables[seat].topic or topics.vitals(seat)

    def seats_by_wearable(self) -> dict[str, str]:
        return {self.wearable_topic(seat): seat for seat in self.wearables}

    def seat_sensors(self) -> list[SeatSensors]:
        camera_of = {seat: camera for camera in self.cameras for seat in self.seats_of(camera)}
        revisit_s = {name: c.pan.revisit_s for name, c in self.cameras.items() if c.pan}
        return [
            SeatSensors(
                seat,
                camera_of.get(seat),
                self.wearable_topic(seat) if seat in self.wearables else None,
                vehicle=seat == DRIVER and self.vehicle is not None,
                hands=seat == self.hands.seat
                and bool(self.hands.views or (self.hands.near_face and seat in camera_of)),
                hand_views=seat == self.hands.seat and bool(self.hands.views),
                revisit_s=revisit_s.get(camera_of.get(seat, ""), 0),
            )
            for seat in self.seats
        ]

    def input_topics(self) -> list[str]:
        return [
            *(camera.topic for camera in self.cameras.values()),
            *(view.topic for view in self.hands.views.values() if view.topic),
            *map(self.wearable_topic, self.wearables),
            *(sensor.topic for sensor in (self.vehicle, self.thermal, self.audio) if sensor),
        ]

    @field_validator("cameras", mode="before")
    @classmethod
    def _devices_need_no_topic(cls, cameras: Any) -> Any:
        if not isinstance(cameras, dict):
            return cameras
        return {
            name: {"topic": topics.image(str(name))} | entry
            if isinstance(entry, dict) and "device" in entry
            else entry
            for name, entry in cameras.items()
        }

    @field_validator("wearables", mode="before")
    @classmethod
    def _bare_seats_take_the_defaults(cls, wearables: Any) -> Any:
        if isinstance(wearables, list):
            return {str(seat): {} for seat in wearables}
        if isinstance(wearables, dict):
            return {seat: {} if entry is None else entry for seat, entry in wearables.items()}
        return wearables

    @model_validator(mode="after")
    def _hangs_together(self) -> Self:
        for seat in self.seats:
            if seat != DRIVER and seat.strip().lower() == DRIVER:
                raise ValueError(f"seat '{seat}' would get no driver rules; write '{DRIVER}'")
        named = [*self.wearables, *(s for c in self.cameras.values() for s in c.seats or ())]
        named += [self.hands.seat] * bool(self.hands.views)
        named += [seat for kind in LEARNED for seat in getattr(self, kind).seats]
        if unknown := [seat for seat in named if seat not in self.seats]:
            raise ValueError(f"'{unknown[0]}' is none of the seats: {', '.join(self.seats)}")
        if strange := {view.camera for view in self.hands.views.values()} - {None, *self.cameras}:
            raise ValueError(f"a hand view names the camera '{strange.pop()}', which is not there")
        if self.records_raw and not (self.cameras or self.hands.views):
            raise ValueError("recorder.raw_folder needs a camera or a hand view")
        _unique(map(topics.token, (*self.hands.views, NEAR_FACE)), "two hand views are named")
        _unique(map(topics.token, self.seats), "two seats are named")
        _unique(map(topics.token, self.cameras), "two cameras are named")
        _unique(
            (w.address.upper() for w in self.wearables.values() if w.address),
            "two seats have the strap",
        )
        _unique(self.input_topics(), "two sensors use the topic")
        _unique((s for c in self.cameras for s in self.seats_of(c)), "two cameras cover the seat")
        for topic in self.input_topics():
            if not topics.VALID_TOPIC.fullmatch(topic):
                raise ValueError(f"'{topic}' is not a full topic name such as /camera/image_raw")
        return self


def _unique(names: Iterable[str], complaint: str) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"{complaint} '{name}'")


def load_rig(name: str | Path) -> Rig:
    """From a file, or by the name of a shipped rig. Paths in it count from its folder."""
    path = _find(name, "rigs", Path())
    content, folder = read_yaml(path), path.absolute().parent
    if isinstance(content.get("policy"), str):
        content["policy"] = load_policy(folder / Path(content["policy"]).expanduser())
    if isinstance(vehicle := content.get("vehicle"), dict):
        if isinstance(vehicle.get("profile"), str):
            vehicle["profile"] = load_profile(vehicle["profile"], folder)
        for holder in (vehicle, vehicle.get("profile")):
            _anchor(holder, "dbc", folder)
    for section, key in (
        ("recorder", "folder"),
        ("recorder", "raw_folder"),
        ("escrow", "folder"),
        ("masks", "surrogates"),
        ("hands", "bundle"),
    ):
        _anchor(content.get(section), key, folder)
    for estimator in (content.get(kind) for kind in LEARNED):
        if isinstance(estimator, dict):
            seats = estimator.get("seats")
            named = [(seats, seat) for seat in seats] if isinstance(seats, dict) else []
            for holder, key in [(estimator, "bundle"), *named]:
                if holder.get(key) != "shipped":
                    _anchor(holder, key, folder)
    return validated(Rig, content, path)


def load_policy(path: Path) -> Policy:
    return validated(Policy, read_yaml(path), path)


def load_profile(name: str | Path, folder: Path = Path()) -> VehicleProfile:
    path = _find(name, "vehicles", folder)
    content = read_yaml(path)
    _anchor(content, "dbc", path.absolute().parent)
    return validated(VehicleProfile, content, path)


def _anchor(holder: object, key: str, folder: Path) -> None:
    if isinstance(holder, dict) and isinstance(holder.get(key), str):
        holder[key] = folder / Path(holder[key]).expanduser()


def _find(name: str | Path, kind: str, folder: Path) -> Path:
    ours = {path.stem: path for path in sorted(shipped(f"config/{kind}").glob("*.yaml"))}
    if (path := folder / Path(name).expanduser()).is_file():
        return path
    if str(name).lower() in ours:
        return ours[str(name).lower()]
    raise InputError(f"{name}: no such file, and none of the shipped {kind} ({', '.join(ours)})")
