"""Builds the stages and devices whose libraries are heavy.

Each imports late, so that a process loads only what its own nodes need.
"""

import logging
import math
from collections.abc import Callable
from contextlib import suppress

from cabin_monitor.core.device import Device
from cabin_monitor.core.errors import InputError
from cabin_monitor.core.geometry import Box
from cabin_monitor.core.samples import DRIVER, Kind
from cabin_monitor.core.stage import Stage
from cabin_monitor.core.stamps import nanoseconds
from cabin_monitor.estimators.settings import FatigueSettings
from cabin_monitor.graph.bundles import open_bundles
from cabin_monitor.graph.rig import Rig
from cabin_monitor.graph.specs import Mode
from cabin_monitor.sensors.pan.drive import PanDrive
from cabin_monitor.sensors.pan.servos import JointServo, SimulatedServo
from cabin_monitor.sensors.pan.settings import PanSettings
from cabin_monitor.sensors.settings import (
    AudioSettings,
    CaptureSettings,
    ThermalSettings,
    WearableSettings,
)
from cabin_monitor.sensors.vehicle_profile import BusSettings, VehicleSettings


def face_stage(rig: Rig, name: str) -> Stage:
    from cabin_monitor.vision.models import ensure_models
    from cabin_monitor.vision.panning import PanOptics
    from cabin_monitor.vision.stage import FaceStage

    camera, optics = rig.cameras[name], None
    if pan := camera.pan:
        wide_deg = pan.wide_deg if pan.is_virtual else None
        optics = PanOptics(pan.tolerance_deg, nanoseconds(pan.settle_s), pan.view_deg, wide_deg)
    seats, driver_left = rig.seats_of(name), rig.driver_side == "left"
    return FaceStage(
        name, camera, seats, rig.face, ensure_models(), driver_left=driver_left, pan=optics
    )


def anonymizer_stage(rig: Rig, name: str, mode: Mode) -> Stage:
    from cabin_monitor.graph.anonymizers import make_anonymizer
    from cabin_monitor.privacy.anonymizer import Anonymizer, AnonymizerStage
    from cabin_monitor.privacy.vault import Vault
    from cabin_monitor.vision.mask_search import MaskSearch
    from cabin_monitor.vision.models import ensure_models

    escrow = rig.escrow if mode is Mode.LIVE else None  # A replay puts nobody on record.
    if escrow:
        with suppress(OSError, InputError):  # No folder yet, or a bad disk, which sealing reports.
            vault = Vault(escrow.folder)
            vault.erase(list(vault.expired(escrow.retention_days)), "retention")
    try:
        anonymizer = make_anonymizer(name, rig.masks, escrow, offline=mode is Mode.OFFLINE)
    except InputError as error:  # No surrogates or no identity model: monitoring goes on.
        logging.getLogger(__name__).error("%s; faces are masked, and not in escrow", error)
        anonymizer = Anonymizer(rig.masks, offline=mode is Mode.OFFLINE)
    search = MaskSearch(ensure_models())
    return AnonymizerStage(name, search.completed, anonymizer, rig.masks.jpeg_quality)


def annotation_stage(name: str) -> Stage:
    from cabin_monitor.viewing.annotations import AnnotationStage

    return AnnotationStage(name)


def rhythm_stage(rig: Rig) -> Stage:
    from cabin_monitor.estimators.rhythm import RhythmStage

    return RhythmStage(rig.seats_by_wearable())


def reconstruction_stage(rig: Rig, seat: str) -> Stage:
    from cabin_monitor.estimators.abnormal import ReconstructionStage

    return ReconstructionStage(seat, open_bundles(rig, Kind.ABNORMAL)[seat], rig.abnormal.hop_s)


def classifier_stage(rig: Rig, seat: str) -> Stage:
    from cabin_monitor.estimators.abnormal import ClassifierStage

    return ClassifierStage(open_bundles(rig, Kind.ABNORMAL)[seat])


def stress_stage(rig: Rig) -> Stage:
    from cabin_monitor.estimators.stress import StressStage

    return StressStage(open_bundles(rig, Kind.STRESS), rig.stress.hop_s)


def fatigue_signs(settings: FatigueSettings) -> Stage:
    from cabin_monitor.estimators.fatigue.signs import SignsStage

    return SignsStage(settings.baseline_s)


def fatigue_fusion(rig: Rig) -> Stage:
    from cabin_monitor.estimators.fatigue.fusion import FusionStage

    return FusionStage(open_bundles(rig, Kind.FATIGUE)[DRIVER])


def glimpses(backbone: Callable[[], bytes], thermal: ThermalSettings | None) -> Stage:
    from cabin_monitor.vision.embedding import GlimpseStage

    return GlimpseStage(backbone(), Box(*thermal.region) if thermal else None)


def pitch(settings: AudioSettings) -> Stage:
    from cabin_monitor.estimators.fatigue.pitch import PitchStage

    return PitchStage(settings.rate_hz)


def microphone(settings: AudioSettings) -> Device:
    from cabin_monitor.sensors.audio import Microphone

    return Microphone(settings)


def vehicle_stage(settings: VehicleSettings) -> Stage:
    from cabin_monitor.sensors.can_decoder import VehicleStage

    return VehicleStage(settings)


def pan_drive(name: str, pan: PanSettings) -> Stage:
    if pan.backend == "joint_state":
        return PanDrive(name, pan, JointServo(pan.joint))
    speed = math.inf if pan.backend == "virtual" else pan.speed_deg_s
    return PanDrive(name, pan, SimulatedServo(pan.park_deg, speed))


def dynamixel(name: str, pan: PanSettings) -> Device:
    from cabin_monitor.sensors.pan.dynamixel import DynamixelDevice

    return DynamixelDevice(name, pan)


def camera_device(settings: CaptureSettings) -> Device:
    from cabin_monitor.sensors.camera_device import CameraDevice

    return CameraDevice(settings)


def can_bridge(vehicle: VehicleSettings, bus: BusSettings) -> Device:
    from cabin_monitor.sensors.can_bus import CanBridge
    from cabin_monitor.sensors.can_decoder import SignalDecoder

    return CanBridge(bus, SignalDecoder(vehicle).ids)


def strap(seat: str, settings: WearableSettings) -> Device:
    from cabin_monitor.sensors.strap import Strap

    return Strap(seat, settings)
