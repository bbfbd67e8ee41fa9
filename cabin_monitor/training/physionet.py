"""Reads beat-to-beat intervals of the MIT-BIH databases: DB/RECORD.csv.gz and records.csv."""

import csv
import gzip
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cabin_monitor.core.pixels import Array

CREDIT = (
    "MIT-BIH Arrhythmia, Atrial Fibrillation and Normal Sinus Rhythm databases (Moody and Mark; "
    "PhysioNet, Goldberger et al. 2000; Open Data Commons Attribution License)"
)
_SAME_PERSON = {"mitdb/202": "mitdb/201"}


class Record(NamedTuple):
    database: str
    path: Path
    person: str
    rr_ms: Array
    rhythm: Array  # at each beat; empty where unlabelled
    onset_s: float | None  # of ventricular fibrillation, from the first beat

    @property
    def fibrillating(self) -> Array:
        beats: Array = self.rhythm == "AFIB"
        return beats


def read_records(folder: Path, databases: tuple[str, ...]) -> list[Record]:
    with (folder / "records.csv").open(newline="") as file:
        listed = [row for row in csv.DictReader(file) if row["db"] in databases]
    records = []
    for row in listed:
        name = f"{row['db']}/{row['record']}"
        path = folder / f"{name}.csv.gz"
        with gzip.open(path, "rt", newline="") as beats:
            rr_ms, _, rhythm = zip(*list(csv.reader(beats))[1:], strict=True)
        onset_s = row["vf_onset_s"] and float(row["vf_onset_s"]) - int(row["first_beat_ms"]) / 1000
        person = _SAME_PERSON.get(name, name)
        records.append(
            Record(
                row["db"], path, person, np.array(rr_ms, float), np.array(rhythm), onset_s or None
            )
        )
    return records
