"""Reads the SIM 1 driving-simulator study (Taamneh et al. 2017): a CSV file per driver."""

import csv
from itertools import groupby
from pathlib import Path

import numpy as np

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.pixels import Array
from cabin_monitor.replay.labels import Label
from cabin_monitor.training.timelines import Timeline

CREDIT = (
    "SIM 1: Taamneh et al., 'A multimodal dataset for various forms of distracted driving', "
    "Scientific Data 4:170110 (2017), osf.io/c42cn"
)
CLASSES = ("normal", "abnormal")
# What a rig also measures, in the same units.
OF_A_RIG = {
    "pulse": ("heart_rate_bpm",),
    "breathing": ("breaths_per_minute",),
    "skin": ("skin_conductance_us",),
    "vehicle": ("steering_deg", "brake"),
}
# Time, distance, speed and lane tell where on the route the stressors are, so they are left out.
OF_THE_STUDY = OF_A_RIG | {
    "vehicle": (*OF_A_RIG["vehicle"], "pedal_deg", "lane_offset_m"),
    "face": ("perspiration", "gaze_x_px", "gaze_y_px", "pupil_mm"),
}
DRIVE, DISTANCE, STIMULUS = "drive", "distance_m", "stimulus"  # for scoring; never inputs
_SESSIONS = {"BL": 1, "PD": 2, "RD": 3, "ND": 4, "CD": 5, "ED": 6, "MD": 7, "FDL": 8, "FDN": 8}
_SCORED_DRIVES = (4, 5, 6, 7)
_BRAKE_PRESSED_N = 5


def read_drivers(folder: Path, classes: tuple[str, str] = CLASSES) -> list[Timeline]:
    """A driver's drives follow each other as they were driven, so baselines know only the past."""
    files = sorted(folder.glob("T[0-9]*.csv*"))
    if not files:
        raise InputError(f"{folder} holds no files such as T001.csv.gz")
    with (folder / "drive_order.csv").open(newline="") as file:
        turn = {
            (r["subject"], _SESSIONS[r["session"]]): int(r["drive"]) for r in csv.DictReader(file)
        }
    timelines = []
    for path in files:
        person = path.name.partition(".")[0]
        table = np.genfromtxt(path, delimiter=",", names=True, missing_values="NA")
        turns = np.array([turn.get((person, int(drive)), drive) for drive in table["Drive"]])
        signals = _signals(table[np.argsort(turns, kind="stable")])
        values = np.column_stack(list(signals.values())).astype(np.float32)
        timelines.append(
            Timeline(person, "driver", list(signals), values, _labels(person, signals, classes))
        )
    return timelines


def _signals(table: Array) -> dict[str, Array]:
    def tracked(column: str) -> Array:
        return np.where(table[column] == 0, np.nan, table[column])

    pupils = tracked("LftPupilDiameter"), tracked("RtPupilDiameter")
    brake = table["Brake"]
    return {
        "heart_rate_bpm": tracked("HeartRate"),
        "breaths_per_minute": tracked("BreathingRate"),
        "skin_conductance_us": 1000 / tracked("PalmEDA"),  # from kilohms
        "speed_mps": table["Speed"] / 3.6,
        "steering_deg": np.degrees(table["Steering"]),
        "brake": np.where(np.isnan(brake), np.nan, brake > _BRAKE_PRESSED_N),
        "pedal_deg": table["Acceleration"],
        "lane_offset_m": table["LaneOffset"],
        "perspiration": np.log(tracked("PerinasalPerspiration")),
        "gaze_x_px": tracked("GazeXPos"),
        "gaze_y_px": tracked("GazeYPos"),
        "pupil_mm": 500 * (np.fmin(*pupils) + np.fmax(*pupils)),
        DRIVE: table["Drive"],
        DISTANCE: table["Distance"],
        STIMULUS: table["Stimulus"],
    }


def _labels(person: str, signals: dict[str, Array], classes: tuple[str, str]) -> list[Label]:
    states = np.where(np.isin(signals[DRIVE], _SCORED_DRIVES), signals[STIMULUS] > 0, -1)
    labels, start = [], 0
    for state, run in groupby(states.tolist()):
        end = start + len(list(run))
        if state >= 0:
            labels.append(Label(person, "driver", start, end, classes[state], person, 0))
        start = end
    return labels
