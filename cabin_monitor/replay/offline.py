"""Replays one drive into a folder of results."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.samples import CameraHealth
from cabin_monitor.graph.specs import StageSpec
from cabin_monitor.graph.table import recorded_topics, stages
from cabin_monitor.replay.drive import Drive
from cabin_monitor.replay.results import Results
from cabin_monitor.replay.scheduler import Scheduler
from cabin_monitor.replay.sources import Stream, merged


def scheduler_for(
    drive: Drive, wanted: Collection[str] | None = None, extra: Sequence[StageSpec] = ()
) -> Scheduler:
    """Of the stages whose outputs the files do not hold, and that lead to a `wanted` topic."""
    table = [
        spec
        for spec in (stages(drive.rig) | {spec.name: spec for spec in extra}).values()
        if not any(topic.name in drive.supplied for topic in spec.outputs)
    ]
    needed = set(wanted or (topic.name for topic in recorded_topics(drive.rig)))
    for _ in table:  # Often enough for any chain, and for the loop through a pan camera.
        useful = [spec for spec in table if any(topic.name in needed for topic in spec.outputs)]
        needed |= {topic.name for spec in useful for topic in spec.inputs}
    return Scheduler(useful)


def samples_on(drive: Drive, wanted: Collection[str], extra: Sequence[StageSpec] = ()) -> Stream:
    stream = scheduler_for(drive, wanted, extra).run(merged(drive.sources), drive.start)
    return ((topic, sample) for topic, sample in stream if topic in wanted)


def replay(
    drive: Drive, out: Path, progress: Callable[[int], None] = lambda _: None
) -> dict[str, Any]:
    """Returns the summary. `progress` hears how far into the drive the work is, in ns."""
    scheduler = scheduler_for(drive)
    results = Results(out, drive.rig, drive.start, drive.model_hashes, drive.notes)
    try:
        for topic, sample in scheduler.run(merged(drive.sources), drive.start):
            results.add(topic, sample)
            progress(results.history.duration)
        counts = results.history.frames.values()
        if (
            any(0 < count[CameraHealth.CORRUPT] == count.total() for count in counts)
            and not drive.bag
        ):
            raise InputError(f"{drive.sources[0].path}: not one frame decodes")
        title = ", ".join(source.path.name for source in drive.sources)
        return results.finish(title, _problems(drive, scheduler))
    except BaseException:
        results.discard()
        raise


def _problems(drive: Drive, scheduler: Scheduler) -> list[str]:
    counted = [(source.damaged, "were damaged and left out") for source in drive.sources]
    counted += [
        (runner.dropped, f"came too far out of order for {spec.name}")
        for spec, runner in scheduler.runners
    ]
    if drive.bag:
        counted.append(
            (drive.bag.restamped, "had stamps off the recorder's clock, and were moved onto it")
        )
    return [
        f"{n} messages on {topic} {fate}."
        for counts, fate in counted
        for topic, n in counts.items()
    ]
