"""Every feature through every interface, on a small and a large input, beside its floor or peer.

The floor is the CPU inside the models' and the image codecs' own calls in that very run, plus a
bare PyAV or python-can loop over the same file. Start-up counts for us, and not for the floor.
"""

import argparse
import atexit
import csv
import itertools
import random
import runpy
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from measure import COMMAND, footage, measured, time_the_floor

VIDEO_S, PHOTOS, BEATS_H = (10, 100), (10, 100), (1, 24)
DECODE = """import av, sys
converter = av.video.reformatter.VideoReformatter()
for frame in av.open(sys.argv[1]).decode(video=0):
    converter.reformat(frame, format="bgr24", threads=1)
"""
TRANSCODE = """import av, sys
with av.open("/dev/null", "w", "h264") as out:
    options = {"preset": "superfast", "crf": "21", "bf": "0"}
    stream = out.add_stream("libx264", 30, options, width=1280, height=720)
    for frame in av.open(sys.argv[1]).decode(video=0):
        frame.pict_type = 0
        out.mux(stream.encode(frame))
"""
READ_CAN = "import can, sys\nfor message in can.LogReader(sys.argv[1]): pass"
READ_BAG = """import mcap.reader, sys
for one in mcap.reader.make_reader(open(sys.argv[1], "rb")).iter_messages(): pass
"""
API = "import sys\nfrom cabin_monitor import api\napi.replay(sys.argv[1])"


class Row(NamedTuple):
    feature: str
    interface: str
    input: str
    cpu: str
    beside: str = ""
    speed: str = ""
    memory: str = ""


class Bench:
    def __init__(self, given: argparse.Namespace, folder: Path) -> None:
        self.given, self.folder, self._outs = given, folder, itertools.count()

    def out(self, suffix: str = "") -> Path:
        return self.folder / f"out{next(self._outs)}{suffix}"

    def video(self, seconds: int) -> Path:
        if not (path := self.folder / f"{seconds}.mp4").exists():
            measured(sys.executable, __file__, "--film", self.given.clip, path, seconds)
        return path

    def row(
        self, names: tuple[str, str, str], length_s: float, arguments: list, bare: tuple = ()
    ) -> Row:
        """Of a command's `arguments`, or of a script and its own."""
        cost = measured(sys.executable, __file__, "--timed", *arguments)
        floor_s = float(cost.printed.split()[-1])
        floor_s += measured(sys.executable, "-c", *bare).cpu_s if bare else 0
        return Row(
            *names,
            f"{cost.cpu_s:.1f} s",
            f"floor {floor_s:.1f} s ({cost.cpu_s / floor_s:.1f}x)" if floor_s > 0.1 else "",
            f"{length_s / cost.wall_s:,.1f}x" if length_s else f"{cost.wall_s:.1f} s",
            f"{cost.peak_mb:.0f} MB",
        )


def videos(bench: Bench) -> Iterator[Row]:
    (script := bench.folder / "own.py").write_text(API)
    for seconds in VIDEO_S:
        video, size, results = bench.video(seconds), f"{seconds} s of 720p30", bench.out()
        for feature, interface, arguments, bare in (
            ("monitor and mask", "`replay`", ["replay", video, "--out", results], DECODE),
            ("monitor", "Python", [script, video], DECODE),
            ("mask", "`anonymize`", ["anonymize", video, bench.out(".mp4")], TRANSCODE),
            (
                "swap",
                "`anonymize`",
                ["anonymize", video, bench.out(".mp4"), "--mode=swap"],
                TRANSCODE,
            ),
        ):
            yield bench.row((feature, interface, size), seconds, arguments, (bare, video))
        again = ["replay", recording := results / "drive.mcap", "--out", bench.out()]
        yield bench.row(
            ("monitor again", "`replay`", "its recording"), seconds, again, (READ_BAG, recording)
        )
        if bench.given.peers and seconds == min(VIDEO_S):
            cost = measured(bench.given.peers / "bin/deface", video, "-o", bench.out(".mp4"))
            yield Row(
                "mask",
                "deface 1.5.0",
                size,
                f"{cost.cpu_s:.1f} s",
                "",
                f"{seconds / cost.wall_s:.1f}x",
                f"{cost.peak_mb:.0f} MB",
            )


def photos(bench: Bench) -> Iterator[Row]:
    faces = sorted((bench.given.data / "pointing04").rglob("*.jpg"))
    for count in PHOTOS:
        (folder := bench.out()).mkdir()
        for number, face in enumerate(faces[:count]):
            shutil.copy(face, folder / f"{number}.jpg")
        yield bench.row(
            ("mask", "`anonymize`", f"{count} photos"),
            0,
            ["anonymize", folder, bench.out(), "--workers=1"],
        )


def signals(bench: Bench) -> Iterator[Row]:
    for hours in BEATS_H:
        rng, beats = random.Random(hours), bench.out(".csv")
        beats.write_text(
            "rr_ms\n" + "".join(f"{rng.gauss(800, 25):.0f}\n" for _ in range(4500 * hours))
        )
        arguments = ["replay", "--vitals", f"driver={beats}", "--out", bench.out()]
        yield bench.row(("heart", "`replay`", f"{hours} h of RR"), 3600 * hours, arguments)
    log, dbc = (
        bench.given.data / "can" / name
        for name in ("rav4/rav4_60s.log.gz", "dbc/toyota_new_mc_pt_generated.dbc")
    )
    arguments = ["replay", "--can", log, "--vehicle", "rav4", "--dbc", dbc, "--out", bench.out()]
    yield bench.row(("CAN", "`replay`", "a 60 s log"), 60, arguments, (READ_CAN, log))
    yield bench.row(("CAN", "`inspect`", "a 60 s log"), 60, ["inspect", log], (READ_CAN, log))


def evaluation(bench: Bench) -> Iterator[Row]:
    def labelled(drives: list[Path]) -> list:
        with (labels := bench.out(".csv")).open("w", newline="") as file:
            rows = [(drive.name, "driver", 1, 5, "distraction", drive.stem) for drive in drives]
            csv.writer(file).writerows(
                [("drive", "seat", "start_s", "end_s", "label", "person"), *rows]
            )
        return ["evaluate", *drives, "--labels", labels, "--cache", bench.out()]

    (policy := bench.out(".yaml")).write_text("distraction: {long_glance: {after_s: 2}}")
    for seconds in VIDEO_S:
        video, size = bench.video(seconds), f"{seconds} s of 720p30"
        arguments = [*labelled([video]), "--workers=1"]
        yield bench.row(
            ("score", "`evaluate`", size),
            seconds,
            [*arguments, "--out", bench.out()],
            (DECODE, video),
        )
        yield bench.row(
            ("score a new policy", "`evaluate`", "its cache"),
            seconds,
            [*arguments, "--policy", policy, "--out", bench.out()],
        )
    measured(*COMMAND, "replay", bench.video(30), "--out", results := bench.out())
    measured(sys.executable, __file__, "--hour", results / "drive.mcap", hour := bench.out(".mcap"))
    arguments = labelled([hour])
    for feature, size, more in (
        ("score", "a 1 h recording", []),
        ("score a new policy", "its cache", ["--policy", policy]),
    ):
        yield bench.row(
            (feature, "`evaluate`", size), 3600, [*arguments, *more, "--out", bench.out()]
        )
    for size, drive, count, length_s in (
        ("6 videos of 30 s", bench.video(30), 6, 30),
        ("2 recordings of 1 h", hour, 2, 3600),
    ):
        fleet = [Path(shutil.copy(drive, bench.out(drive.suffix))) for _ in range(count)]
        for option in ("--workers=1", "--workers=2"):
            cost = measured(*COMMAND, *labelled(fleet), "--out", bench.out(), option)
            speed = f"{count * length_s / cost.wall_s:.1f}x"
            yield Row("score", f"`evaluate {option}`", size, "", "", speed)


def nodes(bench: Bench) -> Iterator[Row]:
    import driver
    import rig

    given = bench.given
    costs = driver.compared([given.clip], given.peers and given.peers / "bin/python")
    peer = f"MediaPipe {costs['MediaPipe']:.1f} ms" if given.peers else ""
    yield Row("driver alone", "stages", "a frame of 720p", f"{costs['default']:.1f} ms", peer)
    cost = measured(*COMMAND, "demo", "--out", bench.out())
    yield Row(
        "simulated car", "`demo`", "62 s, player included", f"{cost.cpu_s / cost.wall_s:.2f} cores"
    )
    side_clip = given.data / "intel_clips/driver_action_14s.mp4"
    live = rig.reference_rig(
        argparse.Namespace(**vars(given), side_clip=side_clip, seconds=60, bundle=None)
    )
    cores, floor = sum(live.cores.values()), sum(live.floor.values())
    yield Row(
        "reference rig",
        "nodes",
        "60 s",
        f"{cores:.2f} cores",
        f"floor {floor:.2f} ({cores / floor:.1f}x)",
        "",
        f"{sum(live.memory_mb.values())} MB",
    )


def film(clip: str, path: str, seconds: str) -> None:
    """In a process of its own: a child's peak memory starts from its parent's."""
    import av

    frames = itertools.cycle(footage(Path(clip), (1280, 720), 30))
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", 30, {"preset": "veryfast"}, width=1280, height=720)
        for pixels in itertools.islice(frames, 30 * int(seconds)):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "bgr24")))
        container.mux(stream.encode())


def an_hour_of(recording: str, path: str) -> None:
    """A recording of 30 s, over and over, without its images."""
    from cabin_monitor.core.samples import MaskedImage
    from cabin_monitor.core.stamps import SECOND
    from cabin_monitor.graph import topics
    from cabin_monitor.graph.specs import message_type_of
    from cabin_monitor.replay.bag_writer import BagWriter
    from cabin_monitor.replay.codec import Codec
    from cabin_monitor.replay.drive import DriveFiles, open_drive
    from cabin_monitor.replay.playback import observed_topics
    from cabin_monitor.replay.provenance import drive_info
    from cabin_monitor.replay.sources import merged

    drive = open_drive(DriveFiles(Path(recording)))
    kept = [topic for topic in observed_topics(drive.rig) if topic.kind is not MaskedImage]
    types = {topic.name: str(topic.message_type) for topic in kept}
    samples = [(topic, one) for topic, one in merged(drive.sources) if topic in types]
    info = drive_info(drive.rig, drive.start, drive.model_hashes, ())
    with closing(BagWriter(Path(path), Codec())) as bag:
        bag.write(topics.DRIVE, message_type_of(type(info)), info)
        for shift in range(0, 3600 * SECOND, 30 * SECOND):
            for topic, sample in samples:
                bag.write(topic, types[topic], replace(sample, stamp=sample.stamp + shift))


def timed(*arguments: str) -> None:
    spent = time_the_floor()
    atexit.register(lambda: print(spent.total()))
    if arguments[0].endswith(".py"):
        sys.argv = list(arguments)
        runpy.run_path(arguments[0])
    else:
        sys.argv = ["", *arguments]
        runpy.run_module("cabin_monitor.cli", run_name="__main__")


def main() -> None:
    helpers = {"--film": film, "--hour": an_hour_of, "--timed": timed}
    if helper := helpers.get("".join(sys.argv[1:2])):
        return helper(*sys.argv[2:])
    parts = {part.__name__: part for part in (videos, photos, signals, evaluation, nodes)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds can, intel_clips and pointing04")
    parser.add_argument(
        "--clip", type=Path, help="a cabin, the driver on the right; else one of Intel's"
    )
    parser.add_argument("--peers", type=Path, help="a venv with mediapipe 0.10.21 and deface 1.5.0")
    parser.add_argument("--parts", nargs="+", default=list(parts), choices=list(parts))
    given = parser.parse_args()
    given.clip = (
        given.clip or given.data / "intel_clips/head-pose-face-detection-female-and-male.gif"
    )
    print(
        "| Feature | Interface | Input | CPU | Beside | Real time | Memory |\n" + "|---" * 7 + "|"
    )
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(given, Path(scratch))
        for row in itertools.chain.from_iterable(parts[name](bench) for name in given.parts):
            print("|", " | ".join(row), "|", flush=True)
    return None


if __name__ == "__main__":
    main()
