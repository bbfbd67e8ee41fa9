"""Breathing derived from RR, against the chest belt of PhysioNet's drivedb.

Needs `pip install wfdb`, which brings SciPy.
"""

import argparse
from pathlib import Path

import numpy as np
import wfdb
from scipy import signal

from cabin_monitor.core.pixels import Points
from cabin_monitor.estimators.breathing import breaths_per_minute

WINDOW_S, HOP_S = 46, 15


def band(values: Points, low_hz: float, high_hz: float, rate_hz: float) -> Points:
    return signal.sosfiltfilt(
        signal.butter(2, [low_hz, high_hz], "band", fs=rate_hz, output="sos"), values
    )


def errors_in(record_name: Path) -> list[float]:
    """Per window; NaN where no rate was given."""
    record = wfdb.rdrecord(str(record_name), smooth_frames=False)
    ecg_hz, belt_hz = (record.fs * record.samps_per_frame[channel] for channel in (0, -1))
    energy = band(record.e_p_signal[0], 8, 25, ecg_hz) ** 2
    beats = (
        signal.find_peaks(energy, np.percentile(energy, 99) * 0.4, distance=ecg_hz * 0.35)[0]
        / ecg_hz
    )
    belt = band(record.e_p_signal[-1], 0.1, 0.7, belt_hz)
    breaths = signal.find_peaks(belt, prominence=belt.std() * 0.6)[0] / belt_hz
    errors = []
    for start in range(0, int(beats[-1]) - WINDOW_S, HOP_S):
        rr_s, breath_s = (
            np.diff(t[(t > start) & (t < start + WINDOW_S)]) for t in (beats, breaths)
        )
        errors.append(abs((breaths_per_minute(rr_s * 1000) or np.nan) - 60 / np.median(breath_s)))
    return errors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    headers = sorted(parser.parse_args().folder.glob("*.hea"))
    errors = np.concatenate([errors_in(header.with_suffix("")) for header in headers])
    given = errors[np.isfinite(errors)]
    print(f"a rate in {len(given)} of {len(errors)} windows; median error {np.median(given):.1f}")
    print(f"{np.mean(given <= 2):.0%} within 2 breaths a minute")


if __name__ == "__main__":
    main()
