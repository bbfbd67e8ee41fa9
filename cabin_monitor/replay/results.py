"""The output folder of one drive, offline or live."""

import json
import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.samples import DRIVER, CabinState, CameraHealth, DriveInfo, Sample
from cabin_monitor.graph import topics
from cabin_monitor.graph.rig import Rig
from cabin_monitor.graph.specs import message_type_of
from cabin_monitor.graph.table import recorded_topics
from cabin_monitor.replay.bag_writer import BagWriter
from cabin_monitor.replay.codec import Codec
from cabin_monitor.replay.history import History
from cabin_monitor.replay.provenance import drive_info
from cabin_monitor.replay.report import render_report
from cabin_monitor.replay.summary import AlertRow, alert_rows, summarize, write_csv

ALERTS, SUMMARY, REPORT, RECORDING = FILES = (
    "alerts.csv",
    "summary.json",
    "report.html",
    "drive.mcap",
)
_UNFINISHED = "unfinished.mcap"
_log = logging.getLogger(__name__)


def require_free(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; --out needs a folder")
    if earlier := [name for name in (*FILES, _UNFINISHED) if (folder / name).exists()]:
        raise InputError(f"{folder} already holds {earlier[0]}; give another --out")


class Results:
    def __init__(
        self, folder: Path, rig: Rig, start: int, model_hashes: Sequence[str], notes: Sequence[str]
    ) -> None:
        require_free(folder)
        self.history = History(rig, start)
        self._folder, self._made_folder = folder, not folder.exists()
        self._rig = rig
        self._types = {topic.name: topic.message_type for topic in recorded_topics(rig)}
        self._info = drive_info(rig, start, model_hashes, notes)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _UNFINISHED).touch(exist_ok=False)  # Claims the folder against a second run.
        self._bag = BagWriter(folder / _UNFINISHED, Codec())
        self._bag.write(topics.DRIVE, message_type_of(DriveInfo), self._info)

    def add(self, topic: str, sample: Sample) -> None:
        self.history.add(topic, sample)
        if message_type := self._types.get(topic):
            self._bag.write(topic, message_type, sample)

    def add_live(self, topic: str, sample: Sample) -> None:
        """Syncs at every state, and carries on without the recording if the disk fails."""
        try:
            self.add(topic, sample)
            if self._types and isinstance(sample, CabinState):
                self._bag.sync()
        except OSError as error:
            _log.error("recording stopped: %s", error.strerror)
            self._types = {}

    def finish(self, title: str, problems: Sequence[str]) -> dict[str, Any]:
        """Writes every file, and returns the summary."""
        history, folder = self.history, self._folder
        self._bag.write(
            topics.DRIVE, message_type_of(DriveInfo), replace(self._info, stamp=history.end)
        )
        self._bag.close()
        history.close()
        summary = summarize(history, [*self._info.notes, *_remarks(history, self._rig), *problems])
        report = render_report(title, history, summary, self._rig, self._info.model_hashes)
        (folder / _UNFINISHED).rename(folder / RECORDING)
        write_csv(folder / ALERTS, AlertRow._fields, alert_rows(history))
        (folder / SUMMARY).write_text(json.dumps(summary, indent=2) + "\n", "utf-8")
        (folder / REPORT).write_text(report, "utf-8")
        return summary

    def discard(self) -> None:
        with suppress(OSError, ValueError):
            self._bag.close()
        (self._folder / _UNFINISHED).unlink(missing_ok=True)
        if self._made_folder:
            with suppress(OSError):
                self._folder.rmdir()


def _remarks(history: History, rig: Rig) -> list[str]:
    remarks = []
    driver = history.seats.get(DRIVER)
    if driver and driver.sensors.camera:
        if rig.vehicle is None:
            remarks.append(
                "With no CAN the speed is unknown, so the driver's rules are always armed."
            )
        faces, away = driver.coverage["face"].total, driver.behaviour.get("eyes_off_road")
        if not faces:
            remarks.append("No face was found in the driver's seat, so no driver rule could apply.")
        elif away and away.total > 0.8 * history.duration:
            remarks.append(
                "The driver hardly ever faced the assumed forward direction. If the camera sees "
                "them from the side, set forward_yaw_deg for their seat in a rig file."
            )
    for name, mounted in rig.cameras.items():
        if mounted.pan:
            remarks.append(
                f"Camera {name} pans: between its visits, up to {mounted.pan.revisit_s:g} s apart, "
                f"it cannot see a short event in {', '.join(mounted.pan_angles)}."
            )
    for camera, counts in history.frames.items():
        remarks += [
            f"Camera {camera}: {count} of {counts.total()} frames gave no evidence ({health})."
            for health, count in counts.items()
            if health not in {CameraHealth.OK, CameraHealth.MOVING}
        ]
    return remarks
