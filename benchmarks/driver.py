"""Monitoring of the driver alone, at its default and its full rate, beside MediaPipe's face mesh.

Each clip is scaled to 720p, and thinned to 30 Hz. CPU is counted from the decoded frame on.
--peer names an interpreter with mediapipe 0.10.21, which follows one face and refines its irises.
"""

import argparse
import tempfile
import time
from collections import Counter
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from cabin_monitor.core.pixels import keep_opencv_to_one_thread
from cabin_monitor.core.samples import Alert, CameraObservation, Frame
from cabin_monitor.graph.rig import Rig
from cabin_monitor.graph.table import stages
from cabin_monitor.replay.lockstep import Lockstep
from cabin_monitor.sensors.video import VideoFile
from clips import videos_under
from measure import measured

PEER = """
import os, sys, time
os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
import mediapipe, numpy
frames = numpy.ascontiguousarray(numpy.load(sys.argv[1])[..., ::-1])
mesh = mediapipe.solutions.face_mesh.FaceMesh(max_num_faces=1, refine_landmarks=True)
mesh.process(frames[0])
began = time.process_time()
for frame in frames[1:]:
    mesh.process(frame)
print(time.process_time() - began)
"""
SETTINGS = {
    "default": {},
    "no phone rule": {"hands": {"near_face": False}},
    "no phone rule, 15 Hz": {"hands": {"near_face": False}, "face": {"driver_hz": 15}},
    "full rate": {"face": {"still_s": 0}},
}


def frames_of(clip: Path) -> list[Frame]:
    video = VideoFile(clip)
    shown = islice(video.frames(), 0, None, max(round(video.rate / 30), 1))
    return [Frame(frame.stamp, cv2.resize(frame.pixels, (1280, 720))) for frame in shown]


def monitored(frames: list[Frame], settings: dict[str, object]) -> tuple[float, int, list[str]]:
    """CPU seconds, blinks, and the alerts."""
    camera = {"topic": "/camera", "frozen_after_s": None}
    table = stages(Rig.model_validate({"seats": ["driver"], "cameras": {"c": camera}, **settings}))
    del table["anonymizer_c"]  # As in the car while nothing records or views.
    graph = Lockstep([(spec, spec.runner()) for spec in table.values()], 0)
    stream = (("/camera", frame) for frame in frames[1:])
    list(graph.deliver([("/camera", frames[0])]))  # The peer's first frame is not counted either.
    began = time.process_time()
    outputs = [sample for _, sample in graph.run(stream)]
    spent = time.process_time() - began
    faces = [face for one in outputs if isinstance(one, CameraObservation) for face in one.faces]
    alerts = {(one.start, str(one.kind)) for one in outputs if isinstance(one, Alert)}
    found = sum(face.blink_s is not None for face in faces)
    return spent, found, sorted(kind for _, kind in alerts)


def compared(clips: list[Path], peer: Path | None) -> dict[str, float]:
    """Milliseconds per frame. Prints how the alerts and the blinks differ from the full rate's."""
    spent, blinks, count, alike = Counter(), Counter(), 0, 0
    for clip in clips:
        frames, alerts = frames_of(clip), {}
        count += len(frames) - 1
        for name, settings in SETTINGS.items():
            cpu_s, found, alerts[name] = monitored(frames, settings)
            spent[name], blinks[name] = spent[name] + cpu_s, blinks[name] + found
        alike += alerts["default"] == alerts["full rate"]
        if peer:
            with tempfile.NamedTemporaryFile(suffix=".npy") as file:
                np.save(file.name, [frame.pixels for frame in frames])
                spent["MediaPipe"] += float(measured(peer, "-c", PEER, file.name).printed)
    print(f"The full rate's alerts on {alike} of {len(clips)} clips; blinks: {dict(blinks)}")
    return {name: 1000 * cpu_s / count for name, cpu_s in spent.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peer", type=Path, metavar="PYTHON")
    given = parser.parse_args()
    keep_opencv_to_one_thread()
    for name, cost in compared(videos_under(given.folder), given.peer).items():
        print(f"{name}: {cost:.2f} ms of CPU per frame")


if __name__ == "__main__":
    main()
