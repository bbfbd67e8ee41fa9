"""The blink model by person, tensor fusion's cost, and pitch against Praat.

The last needs `pip install praat-parselmouth`, and recordings of speech.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import torch

from cabin_monitor.estimators.fatigue.pitch import HIGHEST_HZ, LOWEST_HZ, STEP_S, pitch_hz
from cabin_monitor.sensors.audio import read_sound
from cabin_monitor.training import scoring
from cabin_monitor.training.fatigue.blinks import fit_blinks, read_videos
from cabin_monitor.training.fatigue.tensor_fusion import LowRankFusion
from cabin_monitor.training.models import Job
from cabin_monitor.training.torch_tools import tensor

RATE_HZ = 16_000
PAPER_SIZES = (960, 960, 22)  # 60 frames of 16 values, twice, and the voice


def blinks(folder: Path) -> None:
    videos = read_videos(folder)
    persons, labels = (np.array([video[n] for video in videos]) for n in (0, 1))
    runs = np.zeros((3, len(videos), 3))
    for seed, chances in enumerate(runs):
        for held_out in scoring.folds_by(persons, labels, 5, seed):
            network = fit_blinks([videos[n] for n in np.flatnonzero(~held_out)], Job(seed))
            for n in np.flatnonzero(held_out):
                chances[n] = network(tensor(videos[n].windows)).softmax(1).mean(0).detach()
    unseen = np.array([person[1] in "34" for person in persons])
    for name, rows in (("all", unseen | True), ("folds 3 and 4, never developed on", unseen)):
        three = (runs.argmax(2) == labels)[:, rows].mean()
        two = ((runs[..., 2] > runs[..., 0]) == (labels == 2))[:, rows & (labels != 1)].mean()
        print(f"{name}: three classes {three:.3f}, alert against drowsy {two:.3f}")


@torch.no_grad()
def fusion() -> None:
    low_rank = LowRankFusion(PAPER_SIZES, outputs=5, rank=2)
    embeddings = [torch.randn(4, size) for size in PAPER_SIZES]
    answers = []
    for name, form in (("low rank", low_rank), ("full", low_rank.expanded())):
        form(embeddings)
        began = time.process_time()
        answers += [form(embeddings) for _ in range(3)][-1:]
        took_ms = (time.process_time() - began) / 3 * 1000
        weights_mb = sum(one.nbytes for one in form.parameters()) / 1e6
        print(f"{name}: {took_ms:.2f} ms for four windows, {weights_mb:.2f} MB of weights")
    print(f"they differ by {(answers[0] - answers[1]).abs().max():.1e} at most")


def pitch(recordings: list[Path]) -> None:
    import parselmouth

    pairs = []
    for path in recordings:
        data = b"".join(sound.data for sound in read_sound(path, RATE_HZ))
        sound = np.frombuffer(data, "<i2") / 32768
        ours = pitch_hz(sound, RATE_HZ)
        praat = parselmouth.Sound(sound, RATE_HZ).to_pitch(STEP_S, LOWEST_HZ, HIGHEST_HZ)
        pairs += [(one, praat.get_value_at_time(0.018 + n * STEP_S)) for n, one in enumerate(ours)]
    ours, theirs = np.array(pairs).T
    errors = np.abs(ours / theirs - 1)[np.isfinite(ours + theirs)]
    print(f"both voiced in {len(errors)} frames: median difference {np.median(errors):.2%}")
    print(f"{np.mean(errors <= 0.02):.1%} within 2%, {np.mean(errors > 0.2):.1%} over 20% apart")
    print(
        f"same voicing in {np.mean(np.isnan(ours) == np.isnan(theirs)):.1%} of {len(ours)} frames"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("uta_rldd", type=Path)
    parser.add_argument("speech", type=Path, nargs="*")
    given = parser.parse_args()
    torch.set_num_threads(1)
    blinks(given.uta_rldd)
    fusion()
    if given.speech:
        pitch(given.speech)


if __name__ == "__main__":
    main()
