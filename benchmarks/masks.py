"""`anonymize` beside deface 1.5.0, both at their defaults: CPU, faces left, and area masked.

Needs `pip install deface==1.5.0`. A face is one that deface's CenterFace scores 0.5 or more in the
original, and it is covered if 90% of its box is mask. deface's blur cannot be told from the scene
by its colour, so its cover is worked out from its own detections, as the ellipses that it blurs.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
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

BIN = Path(sys.executable).parent
COMMANDS = {
    "anonymize": lambda video, out: [BIN / "cabin-monitor", "anonymize", video, out],
    "deface": lambda video, out: [BIN / "deface", video, "-o", out],
    "deface 320x192": lambda video, out: [BIN / "deface", video, "-o", out, "--scale", "320x192"],
}


def cpu_seconds(command: list[object]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(list(map(str, command)), check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])


def frames_of(video: Path) -> Iterator[Pixels]:
    return (frame.pixels for frame in VideoFile(video).frames() if frame.pixels is not None)


def live_frames(video: Path) -> Iterator[Pixels]:
    """As the node gives them in the car, where it cannot look ahead."""
    drive = open_drive(DriveFiles(video))
    stream = Scheduler(list(stages(drive.rig, Mode.PLAYBACK).values())).run(
        merged(drive.sources), drive.start
    )
    return (decompress(one.data) for _, one in stream if isinstance(one, MaskedImage))


def is_mask(image: Pixels) -> Pixels:
    return np.abs(image.astype(int) - MASK_COLOUR).max(axis=-1) <= 8


def blurred_by_deface(image: Pixels, detections: Pixels) -> Pixels:
    blurred = np.zeros(image.shape[:2], np.uint8)
    for (
        left,
        top,
        right,
        bottom,
        _,
    ) in detections.tolist():  # Its --mask-scale 1.3 adds to each side.
        box = (
            ((left + right) / 2, (top + bottom) / 2),
            (1.6 * (right - left), 1.6 * (bottom - top)),
            0,
        )
        cv2.ellipse(blurred, box, 1, cv2.FILLED)
    return blurred > 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--every", type=int, default=4, help="judge every Nth frame")
    parser.add_argument("--misses", type=Path, help="folder for pictures of our misses")
    parser.add_argument("--alone", action="store_true", help="leave deface's own runs out")
    given = parser.parse_args()
    judge, small = (CenterFace(in_shape=shape, backend="onnxrt") for shape in (None, (320, 192)))
    commands = {
        name: one for name, one in COMMANDS.items() if name == "anonymize" or not given.alone
    }
    cpu_s, frames = defaultdict(float), 0
    covered, shares, still_found = defaultdict(list), defaultdict(list), defaultdict(int)
    for video in (video for folder in given.folders for video in videos_under(folder)):
        with tempfile.TemporaryDirectory() as scratch:
            outputs = {"node": live_frames(video)}
            for number, (name, command) in enumerate(commands.items()):
                cpu_s[name] += cpu_seconds(command(video, out := Path(scratch, f"{number}.mp4")))
                outputs[name] = frames_of(out)
            frames += sum(1 for _ in frames_of(video))
            together = enumerate(zip(frames_of(video), *outputs.values(), strict=False))
            for number, (original, *images) in islice(together, 0, None, given.every):
                seen = judge(original[..., ::-1], threshold=0.2)[0]
                faces = seen[seen[:, 4] >= 0.5, :4].clip(0).astype(int)
                for name, image in zip(outputs, images, strict=True):
                    mask = is_mask(image)
                    if name.startswith("deface"):
                        own = (
                            seen
                            if name == "deface"
                            else small(original[..., ::-1], threshold=0.2)[0]
                        )
                        mask = blurred_by_deface(original, own)
                    hidden = [
                        mask[top:bottom, left:right].mean() >= 0.9
                        for left, top, right, bottom in faces
                    ]
                    found = judge(image[..., ::-1], threshold=0.5)[0]
                    covered[name] += hidden
                    shares[name].append(mask.mean())
                    still_found[name] += len(found)
                    if given.misses and "deface" not in name and (len(found) or not all(hidden)):
                        for box in (*faces[~np.array(hidden, bool)], *found[:, :4].astype(int)):
                            cv2.rectangle(image, box[:2].tolist(), box[2:].tolist(), (0, 0, 255))
                        cv2.imwrite(str(given.misses / f"{name}_{video.stem}_{number}.jpg"), image)
    print("| Tool | CPU per frame | Faces covered | Found in the output | Median share masked |")
    for name, hidden in covered.items():
        cost = f"{1000 * cpu_s[name] / frames:.1f} ms" if name in cpu_s else ""
        print(
            f"| {name} | {cost} | {sum(hidden)} of {len(hidden)} | "
            f"{still_found[name]} | {median(shares[name]):.0%} |"
        )


if __name__ == "__main__":
    main()
