"""Records in the car: a folder per drive, in parts that each stand alone."""

import itertools
import shutil
from collections import deque
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from cabin_monitor.core.runner import HORIZON, JUMP_BACK
from cabin_monitor.core.samples import CabinState, DriveInfo, Sample
from cabin_monitor.core.stamps import SECOND, nanoseconds, seconds
from cabin_monitor.graph import topics
from cabin_monitor.graph.rig import RecorderSettings, Rig
from cabin_monitor.graph.specs import message_type_of
from cabin_monitor.graph.table import recorded_topics
from cabin_monitor.replay.bag_writer import BagWriter
from cabin_monitor.replay.codec import Codec
from cabin_monitor.replay.provenance import drive_info, model_hashes

_MB = 1_000_000


class Recorder:
    """A disk that is full or failing stops the recording until it is well again."""

    def __init__(
        self, settings: RecorderSettings, types: dict[str, str], info: DriveInfo | None
    ) -> None:
        self.problem = ""
        self._settings, self._codec = settings, Codec()
        self._types, self._info = types, info
        self._around = nanoseconds(settings.around_alerts_s) if settings.around_alerts_s else None
        self._before: deque[tuple[int, str, Sample]] = deque()
        self._wanted_until = -1
        self._folder: Path | None = None
        self._part: BagWriter | None = None
        self._parts = itertools.count()
        self._now = self._checked = 0

    @staticmethod
    def of_masked_drives(rig: Rig) -> "Recorder":
        assert rig.recorder
        types = {topic.name: str(topic.message_type) for topic in recorded_topics(rig)}
        return Recorder(rig.recorder, types, drive_info(rig, 0, model_hashes(rig), ()))

    def add(self, now: int, topic: str, sample: Sample) -> None:
        if not -JUMP_BACK <= now - self._now <= 2 * HORIZON:  # The clock jumped: a new drive.
            self.close()
            self._before.clear()
            self._folder, self._wanted_until, self._checked = None, -1, 0
        self._now = now
        self._before.append((now, topic, sample))
        if self._around is not None:
            seats = sample.seats if isinstance(sample, CabinState) else ()
            if any(a.is_about_occupant and not a.stale for s in seats for a in s.alerts):
                self._wanted_until = now + self._around
            if now > self._wanted_until:
                self.close()
                while self._before[0][0] < now - self._around:
                    self._before.popleft()
                return
        try:
            self._write_out()
        except OSError as error:
            self.problem = f"not recording: {error.strerror or error}"
            self.close()
        self._before.clear()

    def close(self) -> None:
        if part := self._part:
            self._part = None
            with suppress(OSError):  # What was synced can still be read.
                part.close()

    def _write_out(self) -> None:
        if self._now - self._checked >= SECOND:
            self._checked = self._now
            self._settings.folder.mkdir(parents=True, exist_ok=True)
            if shutil.disk_usage(self._settings.folder).free < self._settings.min_free_mb * _MB:
                raise OSError(f"less than {self._settings.min_free_mb:g} MB is free")
            self.problem = ""
            if self._part:
                self._part.sync()
                if self._part.size >= self._settings.split_mb * _MB:
                    self.close()
        if not self.problem:
            part = self._part or self._open_part(self._before[0][0])
            for arrived, topic, sample in self._before:
                part.write(topic, self._types[topic], sample, arrived - sample.stamp)

    def _open_part(self, start: int) -> BagWriter:
        if self._folder is None:
            name = f"{datetime.fromtimestamp(seconds(start), UTC):drive_%Y%m%d_%H%M%S}"
            names = itertools.chain([name], (f"{name}_{n}" for n in itertools.count(2)))
            # A car with no clock battery boots at the same time every day.
            folder = next(f for f in map(self._settings.folder.joinpath, names) if not f.exists())
            folder.mkdir(0o777 if self._info else 0o700, parents=True)  # Raw: its owner's alone.
            self._folder, self._parts = folder, itertools.count()
        self._part = BagWriter(self._folder / f"part_{next(self._parts):04}.mcap", self._codec)
        if self._info:
            info = replace(self._info, stamp=start)
            self._part.write(topics.DRIVE, message_type_of(DriveInfo), info)
        else:  # A sensor that stays silent is then degraded on replay, and not a wrong rig.
            for topic, message_type in self._types.items():
                self._part.declare(topic, message_type)
        return self._part
