"""Makes recordings, replays them and reads the results."""

import csv
import json
import subprocess
import sys
from fractions import Fraction
from functools import cache

import av
import cv2
import numpy as np

from cabin_monitor.core.resources import shipped
from cabin_monitor.replay.bag_reader import Bag
from cabin_monitor.replay.drive import DriveFiles, open_drive
from cabin_monitor.replay.offline import replay
from cabin_monitor.simulation.heads import Expression, Looks, paste_head
from cabin_monitor.vision.detector import FaceDetector
from cabin_monitor.vision.models import ensure_models
from cabin_monitor.vision.scanner import Scanner

DEMO_BAG = shipped("rosbags/simulated.mcap")
COMMAND = [sys.executable, "-m", "cabin_monitor.cli"]
SOMEONE = Looks(skin=(140, 170, 218), hair=(30, 36, 50), shirt=(90, 60, 40))
AHEAD = Expression(yaw_deg=15, pitch_deg=-12)  # As a dashcam sees the driver.


def cabin_monitor(*arguments, **options):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)],
        capture_output=True,
        text=True,
        check=False,
        timeout=180,
        **options,
    )


def replayed(out, **files):
    replay(open_drive(DriveFiles(**files)), out)
    return out


def alerts_in(folder):
    with (folder / "alerts.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def kinds_in(folder):
    return [(row["seat"], row["kind"]) for row in alerts_in(folder)]


def summary_in(folder):
    return json.loads((folder / "summary.json").read_text())


def recorded(folder, topic, kind):
    bag = Bag(folder / "drive.mcap")
    return [bag.codec.decode(data, bag.types[topic], kind) for *_, data in bag.messages([topic])]


def dashcam(driver=AHEAD, passenger=None, rear=None, looks=SOMEONE):
    """One frame of a left-hand-drive cabin; None leaves a seat's face out."""
    image = np.full((360, 640, 3), 70, np.uint8)
    image[300:] = 130
    for expression, x, y, side in (
        (rear, 300, 70, 84),
        (driver, 470, 150, 180),
        (passenger, 110, 150, 170),
    ):
        if expression:
            paste_head(image, looks, expression, x, y, side)
    return image


def write_video(path, *scenes, rate=10, rotation=0):
    """Each scene is (seconds, image). Motion JPEG, so that every frame stands alone."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("mjpeg", rate=rate, pix_fmt="yuvj420p", options={"qmax": "3"})
        stream.codec_context.height, stream.codec_context.width = scenes[0][1].shape[:2]
        if rotation:
            stream.set_display_rotation(rotation)
        images = [image for seconds, image in scenes for _ in range(round(seconds * rate))]
        for number, image in enumerate(images):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), format="bgr24")
            frame.pts, frame.time_base = number, Fraction(1, rate)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def pixels_of(jpeg):
    return cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)


def faces_in(pixels):
    """By a search of every tile, which the masks do not get in each frame."""
    return [found for found in Scanner(_detector()).scan(0, pixels) if found.score > 0.6]


@cache
def _detector():
    return FaceDetector(ensure_models())


def write_rr(path, *stretches):
    """Each stretch is (seconds, beats per minute)."""
    beats = [
        round(60_000 / bpm) for seconds, bpm in stretches for _ in range(round(seconds * bpm / 60))
    ]
    path.write_text("rr_ms\n" + "".join(f"{beat}\n" for beat in beats))
    return path
