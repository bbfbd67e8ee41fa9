"""Counts faces that our masks leave, with deface's CenterFace as an independent judge.

Needs `pip install deface==1.5.0`. A face is one that CenterFace scores 0.5 or more in the
original; it is covered if 90% of its box is mask.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import cv2
import numpy as np
from deface.centerface import CenterFace

from cabin_monitor.core.jpeg import decompress
from cabin_monitor.core.pixels import Pixels
from cabin_monitor.core.samples import MaskedImage
from cabin_monitor.graph.specs import Mode
from cabin_monitor.graph.table import stages
from cabin_monitor.privacy.masks import MASK_COLOUR
from cabin_monitor.replay.drive import DriveFiles, open_drive
from cabin_monitor.replay.scheduler import Scheduler
from cabin_monitor.replay.sources import merged
from cabin_monitor.sensors.video import VideoFile
from clips import videos_under


def masked_frames(video: Path, *, offline: bool) -> Iterator[Pixels]:
    drive = open_drive(DriveFiles(video))
    scheduler = Scheduler(
        list(stages(drive.rig, Mode.OFFLINE if offline else Mode.PLAYBACK).values())
    )
    for _, sample in scheduler.run(merged(drive.sources), drive.start):
        if isinstance(sample, MaskedImage):
            yield decompress(sample.data)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--every", type=int, default=4, help="judge every Nth frame")
    parser.add_argument("--misses", type=Path, help="folder for pictures of the misses")
    given = parser.parse_args()
    centerface = CenterFace(backend="onnxrt")

    def faces_in(image: Pixels) -> Pixels:
        return np.maximum(centerface(image[..., ::-1], threshold=0.5)[0][:, :4], 0).astype(int)

    modes = ("offline", "live")
    covered: dict[str, list[bool]] = {mode: [] for mode in modes}
    shares: dict[str, list[float]] = {mode: [] for mode in modes}
    still_found = dict.fromkeys(modes, 0)
    for video in (video for folder in given.folders for video in videos_under(folder)):
        outputs = [masked_frames(video, offline=mode == "offline") for mode in modes]
        originals = (
            frame.pixels for frame in VideoFile(video).frames() if frame.pixels is not None
        )
        for number, (original, *masked) in enumerate(zip(originals, *outputs, strict=True)):
            if number % given.every:
                continue
            faces = faces_in(original)
            for mode, image in zip(modes, masked, strict=True):
                mask = np.abs(image.astype(int) - MASK_COLOUR).max(axis=-1) <= 6
                hidden = [
                    mask[top:bottom, left:right].mean() >= 0.9 for left, top, right, bottom in faces
                ]
                found = len(faces_in(image))
                covered[mode] += hidden
                shares[mode].append(mask.mean())
                still_found[mode] += found
                if given.misses and (found or not all(hidden)):
                    cv2.imwrite(str(given.misses / f"{mode}_{video.stem}_{number}.jpg"), image)
    for mode in modes:
        print(
            f"{mode}: {sum(covered[mode])} of {len(covered[mode])} faces covered, "
            f"{still_found[mode]} found in the output, "
            f"median {median(shares[mode]):.0%} of the frame masked"
        )


if __name__ == "__main__":
    main()
