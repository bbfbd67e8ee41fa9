"""Wearable files of invented occupants, and labels for them."""

import numpy as np

from cabin_monitor.estimators.features import FeatureSpec
from cabin_monitor.training.windows import Windows

CALM_S, TROUBLE_S, ROUNDS = 150, 90, 3


def write_wearable(path, seed, *, rounds=ROUNDS, pulse_rise=25, resting=None):
    """Calm and trouble in turn; in trouble the pulse, the breath and the sweat rise."""
    random = np.random.default_rng(seed)
    trouble = np.tile(np.r_[np.zeros(CALM_S), np.ones(TROUBLE_S)], rounds)
    noise = random.normal(size=(3, len(trouble)))
    pulse = (resting or random.uniform(62, 80)) + pulse_rise * trouble + 2 * noise[0]
    breaths = random.uniform(12, 15) + pulse_rise / 5 * trouble + noise[1]
    skin = random.uniform(2, 6) * (1 + pulse_rise / 60 * trouble + 0.03 * noise[2])
    rows = np.column_stack([np.arange(len(trouble)), pulse, breaths, skin])
    header = "time_s,heart_rate_bpm,breaths_per_minute,skin_conductance_us"
    np.savetxt(path, rows, "%.2f", ",", header=header, comments="")
    return path


def label_rows(drive, person, trouble="unwell", rounds=ROUNDS):
    rows = []
    for start in range(0, rounds * (CALM_S + TROUBLE_S), CALM_S + TROUBLE_S):
        rows.append(f"{drive},driver,{start},{start + CALM_S},normal,{person}")
        end = start + CALM_S + TROUBLE_S
        rows.append(f"{drive},driver,{start + CALM_S},{end},{trouble},{person}")
    return rows


def write_labels(path, rows):
    path.write_text("\n".join(["drive,seat,start_s,end_s,label,person", *rows]) + "\n")
    return path


def study(folder, persons=4, trouble="unwell"):
    """The drives, and their labels file."""
    drives = [write_wearable(folder / f"day{n}.csv", n) for n in range(persons)]
    rows = [row for n in range(persons) for row in label_rows(f"day{n}", f"p{n}", trouble)]
    return drives, write_labels(folder / "labels.csv", rows)


def planted(count, seed, modalities=3, classes=4):
    """Every modality sees the same hidden state, through its own noise."""
    random, mixing = np.random.default_rng(seed), np.random.default_rng(0)
    spec = FeatureSpec(channels={f"m{n}": (f"c{n}",) for n in range(modalities)}, views=("raw",))
    label = random.integers(classes, size=count)
    values = mixing.normal(size=(classes, modalities, 7))[label]
    values = (values + random.normal(0, 0.5, values.shape)).astype(np.float32)
    rows, names = np.arange(count), tuple(map(str, range(classes)))
    present = np.ones((count, modalities), bool)
    return Windows(
        spec, names, 15, values, values, present, label, (rows % 9).astype(str), rows, rows
    )
