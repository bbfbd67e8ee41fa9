"""Writes a labels file whose new rows only lack the label."""

from collections.abc import Callable, Sequence
from pathlib import Path

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.files import replacing
from cabin_monitor.core.samples import Kind
from cabin_monitor.estimators.features import FeatureSpec
from cabin_monitor.graph.bundles import open_bundle
from cabin_monitor.replay.fleet import Fleet
from cabin_monitor.replay.labels import HEADER, Labels, drive_names
from cabin_monitor.replay.summary import write_csv
from cabin_monitor.training.examples import gather
from cabin_monitor.training.proposals import propose
from cabin_monitor.training.timelines import measured_channels
from cabin_monitor.training.windows import cut_windows


def write_proposals(
    drives: Sequence[Path],
    rig: str | None,
    labels_file: Path | None,
    bundle_folder: Path | None,
    count: int,
    out: Path,
    fleet: Fleet,
    progress: Callable[[str, float], None],
) -> int:
    """Returns the number of new rows."""
    if out.exists():
        raise InputError(f"{out} exists already; give another --out")
    labels = Labels(labels_file, drives) if labels_file else None
    bundle = open_bundle(bundle_folder, Kind.ABNORMAL) if bundle_folder else None
    timelines = gather(drives, rig, labels, None, fleet, progress)
    if not (channels := measured_channels(timelines)):
        raise InputError("no sensor gave a signal in these drives")
    spec = bundle.card.inputs if bundle else FeatureSpec(channels=channels)
    classes = sorted({row.label for timeline in timelines for row in timeline.labels})
    windows = cut_windows(timelines, spec, classes, spec.window_s // 2)
    name_of = {str(drive): name for drive, name in drive_names(drives).items()}
    old = [
        (name_of[row.drive], row.seat, row.start_s, row.end_s, row.label, row.person, "")
        for timeline in timelines
        for row in timeline.labels
    ]
    new = []
    for number, start_s, end_s, why in propose(windows, timelines, count, bundle):
        timeline = timelines[number]
        persons = {row.person for row in timeline.labels if row.person}
        person = persons.pop() if len(persons) == 1 else ""
        new.append((name_of[timeline.drive], timeline.seat, start_s, end_s, "", person, why))
    with replacing(out) as partial:
        write_csv(partial, (*HEADER, "why"), [*old, *new])
    return len(new)
