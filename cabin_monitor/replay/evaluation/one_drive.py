"""The task of one drive: its alerts under each variant, through two caches.

The first holds what perception saw, and outlives a change of bundle. The second, the tape, also
holds the estimates, and outlives a change of policy.
"""

import gzip
import json
import sys
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from cabin_monitor import __version__
from cabin_monitor.alerts.policy import Policy, overlaid
from cabin_monitor.core import samples
from cabin_monitor.core.files import replacing, signature
from cabin_monitor.core.samples import CabinWindow, Estimate, Kind
from cabin_monitor.core.settings import validated
from cabin_monitor.core.stamps import seconds
from cabin_monitor.estimators.bundle import digest
from cabin_monitor.graph import topics
from cabin_monitor.graph.specs import message_type_of
from cabin_monitor.graph.table import sensor_topics, stages
from cabin_monitor.replay.bag_writer import BagWriter
from cabin_monitor.replay.codec import Codec
from cabin_monitor.replay.drive import Drive, DriveFiles, files_of, open_drive
from cabin_monitor.replay.evaluation.tape import Taping, alerts_under
from cabin_monitor.replay.offline import samples_on, scheduler_for
from cabin_monitor.replay.playback import observed_topics
from cabin_monitor.replay.provenance import drive_info
from cabin_monitor.replay.sources import merged
from cabin_monitor.replay.summary import AlertRow, alert_row

_AFTER_PERCEPTION = {"policy", "abnormal", "stress", "masks", "escrow", "recorder", "viewers"}
_EVIDENCE_OF = {
    "eyes": (Kind.MICROSLEEP, Kind.SLEEP, Kind.UNRESPONSIVE),
    "face": (Kind.DISTRACTION, Kind.YAWN),
    "pulse": (Kind.PULSE_LOW, Kind.PULSE_HIGH),
}
_ESTIMATE_HOLDS_S = 10


@dataclass(frozen=True)
class Variant:
    name: str
    policy: dict[str, Any] = field(default_factory=dict)  # changes to the rig's
    bundles: tuple[Path, ...] = ()


class DriveResult(NamedTuple):
    duration_s: float
    watched: dict[str, list[str]]  # by seat, the kinds that its sensors could raise
    observed_s: list[dict[str, float]]  # per variant, by "seat kind"
    alerts: list[list[AlertRow]]  # per variant


def evaluate_drive(
    rig: str | None, variants: Sequence[Variant], cache: Path, path: Path
) -> DriveResult:
    alerts: dict[Variant | str, list[AlertRow]] = {}
    observed = {}
    for bundles in dict.fromkeys(variant.bundles for variant in variants):
        drive = open_drive(replace(files_of(path, rig), bundles=bundles))
        tape, facts = _tape_of(path, drive, cache)
        own = [variant for variant in variants if variant.bundles == bundles]
        base = drive.rig.policy.model_dump()
        policies = [validated(Policy, overlaid(base, one.policy), one.name) for one in own]
        for variant, ended in zip(
            own, alerts_under(policies, tape, drive.rig.seat_sensors()), strict=True
        ):
            rows = (alert_row(a, a.start - facts["start"], a.stamp - facts["start"]) for a in ended)
            alerts[variant.name] = sorted(rows, key=lambda row: row.start_s)
            observed[variant.name] = facts["observed_s"]
    names = [variant.name for variant in variants]
    return DriveResult(
        facts["duration_s"],
        _watched(drive),
        [observed[n] for n in names],
        [alerts[n] for n in names],
    )


def _watched(drive: Drive) -> dict[str, list[str]]:
    on_face = [*_EVIDENCE_OF["eyes"], *_EVIDENCE_OF["face"], Kind.FATIGUE]
    worn = [*_EVIDENCE_OF["pulse"], Kind.IRREGULAR_RHYTHM, Kind.BREATHING, Kind.STRESS]
    watched = {}
    for one in drive.rig.seat_sensors():
        kinds = [
            *(on_face if one.camera and one.seat == samples.DRIVER else ()),
            *(worn if one.wearable else ()),
        ]
        kinds += [Kind.PHONE, Kind.HANDS_OFF] * one.hands
        sensed = one.camera or one.wearable or one.vehicle
        watched[one.seat] = [
            kind.value for kind in (*kinds, *[Kind.ABNORMAL, Kind.DEGRADED] * bool(sensed))
        ]
    return watched


def _key(path: Path, drive: Drive, *, perception: bool) -> str:
    rig = drive.rig.model_dump_json(exclude=_AFTER_PERCEPTION if perception else {"policy"})
    hashes = [
        one
        for one in drive.model_hashes
        if not (perception and one.startswith(("abnormal/", "stress/")))
    ]
    return digest(
        f"{__version__} {sys.version_info[:2]} {signature(path)} {rig} {hashes}".encode()
    )[:32]


def _tape_of(path: Path, drive: Drive, cache: Path) -> tuple[Path, dict[str, Any]]:
    tape = cache / f"{_key(path, drive, perception=False)}.tape"
    if not (facts := tape.with_suffix(".json")).exists():  # It is written last.
        if any(
            t.kind is samples.Frame and t.name in drive.supplied for t in sensor_topics(drive.rig)
        ):
            seen = cache / f"{_key(path, drive, perception=True)}.mcap"
            if not seen.exists():
                _perceive(drive, seen)
            drive = open_drive(DriveFiles(seen, drive.rig))
        with replacing(facts) as draft:
            draft.write_text(json.dumps(_record(drive, tape)))
    return tape, json.loads(facts.read_bytes())


def _perceive(drive: Drive, path: Path) -> None:
    """A recording like any other of ours, but with no images."""
    types = {
        t.name: str(t.message_type)
        for t in observed_topics(drive.rig)
        if t.kind is not samples.MaskedImage
    }
    if drive.rig.fatigue.choice_for(samples.DRIVER):
        types[topics.FATIGUE] = message_type_of(Estimate)
    with replacing(path) as draft, closing(BagWriter(draft, Codec())) as bag:
        info = drive_info(drive.rig, drive.start, drive.model_hashes, ())
        bag.write(topics.DRIVE, message_type_of(samples.DriveInfo), info)
        for topic, sample in samples_on(drive, types):
            bag.write(topic, types[topic], sample)


def _record(drive: Drive, tape: Path) -> dict[str, Any]:
    observed_s: Any = Counter()
    answered: dict[str, int] = {}
    end = drive.start
    with replacing(tape) as draft, gzip.GzipFile(draft, "wb", compresslevel=1) as file:
        taping = replace(stages(drive.rig)["alerts"], build=lambda: Taping(file))
        scheduler = scheduler_for(drive, {topics.ALERTS, topics.WINDOWS}, [taping])
        for _, sample in scheduler.run(merged(drive.sources), drive.start):
            end = max(end, sample.stamp)
            if isinstance(sample, CabinWindow):
                for seat in sample.seats:
                    kinds = [
                        k
                        for one in seat.modalities
                        if one.present
                        for k in _EVIDENCE_OF.get(one.name, ())
                    ]
                    kinds += [
                        Kind.DEGRADED,
                        *[Kind.BREATHING] * ("breaths_per_minute" in seat.channels),
                    ]
                    observed_s.update(f"{seat.seat} {kind}" for kind in kinds)
            elif isinstance(sample, samples.Hands):
                placed = any(hand.location != samples.UNKNOWN for hand in sample.hands)
                for kind in (Kind.PHONE, *[Kind.HANDS_OFF] * placed):
                    observed_s[f"{sample.seat} {kind}"] += 1 / drive.rig.hands.rate_hz
            elif isinstance(sample, Estimate) and sample.concern is not None:
                key = f"{sample.seat} {sample.kind}"
                step_s, answered[key] = seconds(sample.stamp - answered.get(key, 0)), sample.stamp
                observed_s[key] += round(step_s) if step_s <= _ESTIMATE_HOLDS_S else 0
    return {
        "start": drive.start,
        "duration_s": seconds(end - drive.start),
        "observed_s": observed_s,
    }
