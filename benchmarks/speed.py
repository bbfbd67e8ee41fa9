"""Times the command and the live graph on 720p30 footage, beside the bare cost of the work.

The clip is scaled to 1280x720 at 30 Hz and repeated. With --peer, an interpreter that has
mediapipe 0.10.21 and PyAV runs MediaPipe's face mesh on the same frames.
"""

import argparse
import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import av
import cv2

from cabin_monitor.graph.specs import COMPRESSED_IMAGE
from cabin_monitor.graph.table import stages
from cabin_monitor.replay.bag_writer import BagWriter
from cabin_monitor.replay.codec import Codec
from cabin_monitor.replay.drive import DriveFiles, open_drive
from cabin_monitor.replay.simulated import START
from cabin_monitor.sensors.video import VideoFile
from cabin_monitor.simulation.cameras import CameraImage
from cabin_monitor.vision import apertures, network

RATE = 30
COMMAND = [sys.executable, "-m", "cabin_monitor.cli"]
PEER = """
import sys, time, av, mediapipe
mesh = mediapipe.solutions.face_mesh.FaceMesh(max_num_faces=5, refine_landmarks=True)
spent = faces = frames = 0
for frame in av.open(sys.argv[1]).decode(video=0):
    pixels, began = frame.to_ndarray(format="rgb24"), time.process_time()
    faces += len(mesh.process(pixels).multi_face_landmarks or ())
    spent, frames = spent + time.process_time() - began, frames + 1
print(f"{1000 * spent / frames:.1f} ms of CPU per frame, {faces / frames:.1f} faces")
"""


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float


def measured(*command: object) -> Cost:
    began = time.perf_counter()
    process = subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    return Cost(
        time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    )


def write_720p(clip: Path, path: Path, duration_s: int) -> Path:
    frames = [frame for frame in VideoFile(clip).frames() if frame.pixels is not None]
    count = round(frames[-1].stamp * RATE / 1e9)
    there = [frames[n * len(frames) // count].pixels for n in range(count)]
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", rate=RATE, options={"preset": "veryfast"})
        stream.width, stream.height = 1280, 720
        for pixels in itertools.islice(itertools.cycle(there + there[::-1]), duration_s * RATE):
            container.mux(
                stream.encode(av.VideoFrame.from_ndarray(cv2.resize(pixels, (1280, 720)), "bgr24"))
            )
        container.mux(stream.encode())
    return path


def write_bag(video: Path, path: Path) -> None:
    """As a camera driver would publish it, on the topic of the dashcam rig."""
    with closing(BagWriter(path, Codec())) as bag:
        for frame in VideoFile(video).frames():
            jpeg = cv2.imencode(".jpg", frame.pixels, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()
            image = CameraImage(START + frame.stamp, "cabin", jpeg)
            bag.write("/camera/image_raw/compressed", COMPRESSED_IMAGE, image)


def bare_costs(video: Path) -> Counter[str]:
    """Milliseconds per frame, on one thread, of the calls that no implementation could avoid."""
    spent: Counter[str] = Counter()

    def timed(name: str, call):  # noqa: ANN001, ANN202
        def run(*arguments: object) -> object:
            began = time.process_time()
            result = call(*arguments)
            spent[name] += time.process_time() - began
            return result

        return run

    network.Interpreter.invoke = timed("models", network.Interpreter.invoke)
    session = apertures.onnxruntime.InferenceSession
    session.run = timed("models", session.run)
    stage = stages(open_drive(DriveFiles(video)).rig)["face_cabin"].build()
    frames, count, faces = VideoFile(video).frames(), 0, 0
    while frame := timed("decode", next)(frames, None):
        observation, _ = timed("face stage", stage.receive)("", frame)
        timed("encode", cv2.imencode)(".jpg", frame.pixels, [cv2.IMWRITE_JPEG_QUALITY, 80])
        count += 1
        faces = max(faces, sum(face.visibility == "tracked" for face in observation.faces))
    print(f"{faces} occupants tracked")
    return Counter({name: 1000 * seconds / count for name, seconds in spent.items()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path)
    parser.add_argument("--seconds", type=int, nargs="+", default=[30, 300])
    parser.add_argument("--peer", type=Path, metavar="PYTHON")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        videos = {s: Path(scratch, f"{s}.mp4") for s in given.seconds}
        for duration_s, video in videos.items():
            # Elsewhere: a child's peak memory starts from its parent's.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(write_720p, given.clip, video, duration_s).result()
            cost = measured(*COMMAND, "replay", video, "--out", video.with_suffix(""))
            print(
                f"replay, {duration_s} s of video: {duration_s / cost.wall_s:.1f}x real time, "
                f"{1000 * cost.cpu_s / duration_s / RATE:.1f} ms of CPU per frame, "
                f"{cost.peak_mb:.0f} MB"
            )
            cost = measured(
                *COMMAND,
                "replay",
                video.with_suffix("") / "drive.mcap",
                "--out",
                video.with_suffix(".again"),
            )
            print(
                f"  its masked recording: {duration_s / cost.wall_s:.0f}x real time,",
                f"{cost.peak_mb:.0f} MB",
            )
        for hours in (1, 10):
            beats = Path(scratch, f"{hours}.csv")
            beats.write_text("rr_ms\n" + "800\n" * (4500 * hours))
            cost = measured(
                *COMMAND, "replay", "--vitals", f"driver={beats}", "--out", beats.with_suffix("")
            )
            print(
                f"replay, {hours} h of RR: {3600 * hours / cost.wall_s:.0f}x real time,",
                f"{cost.peak_mb:.0f} MB",
            )
        cost = measured(*COMMAND, "demo", "--out", Path(scratch, "demo"))
        print(f"live demo, all processes: {cost.cpu_s / cost.wall_s:.0%} of a core")
        shortest = videos[min(videos)]
        write_bag(shortest, bag := Path(scratch, "camera.mcap"))
        cost = measured(
            *COMMAND, "run", "--rig", "dashcam", "--play", bag, "--out", Path(scratch, "live")
        )
        frames = json.loads(Path(scratch, "live/summary.json").read_text())["cameras"]["cabin"][
            "frames"
        ]
        print(
            f"live 720p30, with the player: {cost.cpu_s / cost.wall_s:.0%} of a core,",
            f"{frames} of {min(videos) * RATE} frames",
        )
        bare = bare_costs(shortest)
        print(
            "ms of CPU per frame:", ", ".join(f"{name} {cost:.1f}" for name, cost in bare.items())
        )
        print(f"floor: {bare.total() - bare['face stage']:.1f} ms of CPU per frame")
        if given.peer:
            peer = subprocess.run(
                [given.peer, "-c", PEER, shortest], capture_output=True, text=True, check=True
            )
            print("MediaPipe's face mesh:", peer.stdout.strip())


if __name__ == "__main__":
    main()
