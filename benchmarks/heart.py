"""Scores the cardiac alerts on PhysioNet's RR intervals, through the stages that replay runs.

Each record is judged by a rhythm network that never saw its person. With --command, every record
goes through `cabin-monitor replay --vitals` and the shipped network, which saw most of them.
"""

import argparse
import csv
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from pathlib import Path

import numpy as np
import torch

from cabin_monitor.core.samples import Alert
from cabin_monitor.core.stamps import seconds
from cabin_monitor.estimators.rhythm import RhythmStage
from cabin_monitor.graph.table import stages
from cabin_monitor.replay.drive import open_path
from cabin_monitor.replay.scheduler import Scheduler
from cabin_monitor.replay.sources import merged
from cabin_monitor.replay.summary import AlertRow
from cabin_monitor.training import scoring
from cabin_monitor.training.models import Job
from cabin_monitor.training.physionet import Record, read_records
from cabin_monitor.training.rhythm import DATABASES, fit_rhythm

RHYTHM = "irregular_rhythm"
Alerts = Sequence[AlertRow]


def through_stages(record: Record, model: Path) -> Alerts:
    drive = open_path(record.path)
    table = stages(drive.rig)
    rhythm = replace(
        table["rhythm"], build=partial(RhythmStage, drive.rig.seats_by_wearable(), model)
    )
    stream = Scheduler([rhythm, table["alerts"]]).run(merged(drive.sources), drive.start)
    ended = (one for _, one in stream if isinstance(one, Alert) and not one.active)
    return [
        AlertRow(a.seat, a.kind, a.level.name.lower(), seconds(a.start), seconds(a.stamp), a.cause)
        for a in ended
    ]


def through_command(record: Record) -> Alerts:
    with tempfile.TemporaryDirectory() as out:
        words = ["replay", "--vitals", f"driver={record.path}", "--out", out]
        began = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "cabin_monitor.cli", *words], check=True, capture_output=True
        )
        per_day_s = (time.perf_counter() - began) * 86_400_000 / record.rr_ms.sum()
        print(f"{record.person}: {per_day_s:.1f} s per day of beats", file=sys.stderr)
        with Path(out, "alerts.csv").open(newline="") as file:
            rows = list(csv.reader(file))[1:]
    return [AlertRow(*row[:3], float(row[3]), float(row[4]), row[5]) for row in rows]


def held_out_alerts(records: list[Record], seed: int) -> list[Alerts]:
    persons = np.array([record.person for record in records])
    kinds = np.array([2 * (r.database == "afdb") + r.fibrillating.any() for r in records])
    alerts: list[Alerts] = [[] for _ in records]
    with tempfile.TemporaryDirectory() as folder:
        for held_out in scoring.folds_by(persons, kinds, 5, seed):
            others = [r for r in compress(records, ~held_out) if r.database in DATABASES]
            fit_rhythm(others, Job(seed)).export(model := Path(folder, "model.onnx"))
            for n in np.flatnonzero(held_out):
                alerts[n] = through_stages(records[n], model)
    return alerts


def fibrillation_seconds(record: Record, alerts: Alerts) -> np.ndarray:
    """By truth, then by whether the alert was up. The delay at each onset and end counts."""
    times_s, raised = record.rr_ms.cumsum() / 1000, np.zeros(len(record.rr_ms), bool)
    for alert in (alert for alert in alerts if alert.kind == RHYTHM):
        raised[slice(*np.searchsorted(times_s, [alert.start_s, alert.end_s]))] = True
    weights = record.rr_ms * (record.rhythm != "")
    return np.bincount(2 * record.fibrillating + raised, weights, 4).reshape(2, 2)


def report(records: list[Record], alerts: list[Alerts]) -> None:
    def of(*databases: str) -> list[tuple[Record, Alerts]]:
        return [(r, a) for r, a in zip(records, alerts, strict=True) if r.database in databases]

    def grave(found: Alerts) -> list[AlertRow]:
        return [alert for alert in found if alert.level != "notice"]

    for databases in (("afdb",), ("mitdb",), ("afdb", "mitdb")):
        for name, chosen in (
            ("all", of(*databases)),
            ("every second record", of(*databases)[1::2]),
        ):
            if chosen:
                table = sum(fibrillation_seconds(*pair) for pair in chosen)
                specificity, sensitivity = table.diagonal() / table.sum(axis=1)
                print(f"{'+'.join(databases)}, {name}: {sensitivity=:.3f} {specificity=:.3f}")
    if healthy := of("nsrdb"):
        hours = sum(record.rr_ms.sum() for record, _ in healthy) / 3.6e6
        found = [alert for _, some in healthy for alert in some if alert.kind != "degraded"]
        rhythm = sum(alert.kind == RHYTHM for alert in found)
        print(
            f"nsrdb, {hours:.0f} h: {len(grave(found))} warnings, "
            f"{len(found) - len(grave(found))} notices, {rhythm} of them on the rhythm"
        )
    if arrests := [(r.onset_s, grave(found)) for r, found in of("sddb") if r.onset_s]:
        delays = [
            min((a.start_s - at for a in found if a.start_s >= at), default=np.inf)
            for at, found in arrests
        ]
        before = [3600 * sum(a.start_s < at for a in found) / at for at, found in arrests]
        print(
            f"sddb: {sum(delay <= 30 for delay in delays)} of {len(arrests)} onsets warned of in "
            f"30 s (delays {np.sort(delays).round().tolist()}); warnings an hour before onset: "
            f"median {np.median(before):.2f}, mean {np.mean(before):.2f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--databases", nargs="+", default=[*DATABASES, "sddb"])
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--command", action="store_true")
    given = parser.parse_args()
    torch.set_num_threads(1)
    records = read_records(given.folder, tuple(given.databases))
    if given.command:
        report(records, [through_command(record) for record in records])
    for seed in () if given.command else given.seeds:
        print(f"Seed {seed}")
        report(records, held_out_alerts(records, seed))


if __name__ == "__main__":
    main()
