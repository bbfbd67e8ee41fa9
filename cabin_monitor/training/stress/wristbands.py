"""Reads the Stress-Predict study: an Empatica E4 session per person, read as replay does."""

import csv
from dataclasses import replace
from pathlib import Path

from cabin_monitor.core.stamps import seconds
from cabin_monitor.replay.drive import open_path
from cabin_monitor.replay.labels import Label
from cabin_monitor.training.timelines import Timeline, read_timelines

CREDIT = (
    "Stress-Predict: Iqbal et al., Sensors 22(21):8135 (2022) and J. Med. Biol. Eng. 42:242 (2022);"
    " MIT licence"
)
# Not the temperature: it drifts through a session, and the tasks come at the same times for all.
CHANNELS = {
    "pulse": ("heart_rate_bpm", "rr_change_ms"),
    "skin": ("skin_conductance_us", "motion_mps2"),
}


def read_sessions(folder: Path, classes: tuple[str, str]) -> list[Timeline]:
    with (folder / "labels.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    timelines = []
    for person in sorted({row["subject"] for row in rows}):
        (timeline,), start_s = (
            read_timelines(folder / person),
            seconds(open_path(folder / person).start),
        )
        labels = [
            Label(
                person,
                "driver",
                max(int(row["start_unix_s"]) - start_s, 0),
                int(row["end_unix_s"]) - start_s,
                classes[int(row["label"])],
                person,
                0,
            )
            for row in rows
            if row["subject"] == person
        ]
        timelines.append(replace(timeline, labels=labels))
    return timelines
