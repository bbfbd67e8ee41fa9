"""The Python interface: replay a drive, get tables, add a stage. See docs/python.md."""

import dataclasses
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.samples import Sample
from cabin_monitor.core.stage import Stage
from cabin_monitor.core.stamps import nanoseconds, seconds
from cabin_monitor.graph import topics
from cabin_monitor.graph.specs import ESTIMATORS, StageSpec, Topic
from cabin_monitor.graph.table import recorded_topics
from cabin_monitor.replay.drive import Drive, DriveFiles, open_drive
from cabin_monitor.replay.history import History
from cabin_monitor.replay.offline import scheduler_for
from cabin_monitor.replay.sources import merged
from cabin_monitor.replay.summary import alert_rows

__all__ = ["InputError", "OwnStage", "Replay", "Stage", "replay"]
Row = dict[str, Any]
Name = str | Path


@dataclass(frozen=True)
class OwnStage:
    """Runs after ours. What it returns goes to `output`: dataclasses that have a `stamp`."""

    build: Callable[[], Stage]
    inputs: Sequence[str]
    output: str
    tick_s: float | None = None


@dataclass(frozen=True)
class Replay:
    start_ns: int
    alerts: list[Row]  # as in alerts.csv
    samples: dict[str, list[Sample]]  # by topic

    def table(self, topic: str) -> list[Row]:
        """A row per sample, or per face or seat in it, with `time_s` from the drive's start."""
        if topic not in self.samples:
            raise InputError(f"no topic {topic} was kept; there are {', '.join(self.samples)}")
        return [row for sample in self.samples[topic] for row in self._rows(sample)]

    def _rows(self, sample: Any) -> Iterator[Row]:
        row = {"time_s": seconds(sample.stamp - self.start_ns), **dataclasses.asdict(sample)}
        del row["stamp"]
        parts = row.pop("faces", None) or row.pop("seats", None) or [{}]
        return (row | part for part in parts)


def replay(
    recording: Name | None = None,
    *,
    rig: Name | None = None,
    policy: Name | None = None,
    can: Name | None = None,
    vehicle: Name | None = None,
    dbc: Name | None = None,
    vitals: Mapping[str, Name] | None = None,
    bundles: Sequence[Name] = (),
    stages: Sequence[OwnStage] = (),
    keep: Collection[str] | None = None,
) -> Replay:
    """Writes nothing. `keep` names the topics to hold in memory: by default, all but images."""
    given = {"recording": recording, "policy": policy, "can": can, "dbc": dbc}
    paths: dict[str, Any] = {name: Path(path) for name, path in given.items() if path}
    drive = open_drive(
        DriveFiles(
            **paths,
            rig=rig,
            vehicle=vehicle,
            vitals={seat: Path(path) for seat, path in (vitals or {}).items()},
            bundles=[Path(folder) for folder in bundles],
        )
    )
    known = {topic.name: topic for topic in recorded_topics(drive.rig)}
    own = [_row_of(stage, drive, known) for stage in stages]
    wanted = [name for name in known if "/masked/" not in name] if keep is None else keep
    kept: dict[str, list[Sample]] = {_topic(name, known).name: [] for name in wanted}
    history = History(drive.rig, drive.start)
    scheduler = scheduler_for(drive, {topics.ALERTS, *kept}, own)
    for topic, sample in scheduler.run(merged(drive.sources), drive.start):
        if topic in {topics.ALERTS, topics.STATE}:
            history.add(topic, sample)
        if topic in kept:
            kept[topic].append(sample)
    history.close()
    return Replay(drive.start, [row._asdict() for row in alert_rows(history)], kept)


def _row_of(stage: OwnStage, drive: Drive, known: dict[str, Topic]) -> StageSpec:
    inputs = tuple(_topic(name, known) for name in stage.inputs)
    if stage.output in known or not inputs:
        raise InputError(
            f"a stage needs inputs, and an output of its own in place of {stage.output}"
        )
    known[stage.output] = Topic(stage.output, object, None)
    return StageSpec(
        name=stage.output,
        process=ESTIMATORS,
        settings=drive.rig.lateness,
        inputs=inputs,
        outputs=(known[stage.output],),
        build=stage.build,
        tick_period=nanoseconds(stage.tick_s) if stage.tick_s else None,
    )


def _topic(name: str, known: Mapping[str, Topic]) -> Topic:
    if name not in known:
        raise InputError(f"the drive has no topic {name}; it has {', '.join(known)}")
    return known[name]
