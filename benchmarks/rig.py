"""The reference rig, live on the wall clock, fed over DDS by a process that is not counted.

A driver camera at 720p30, a pan camera at 720p10 and four hand views at 640x480 and 5 Hz, all JPEG
of real footage; five straps; a RAV4's CAN log; every estimator; the recorder.
"""

import argparse
import atexit
import heapq
import itertools
import json
import math
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import psutil
import yaml

from cabin_monitor.core import samples
from cabin_monitor.core.stamps import SECOND, seconds
from cabin_monitor.graph import topics
from cabin_monitor.graph.plan import processes
from cabin_monitor.graph.rig import CAR_SEATS, Rig, load_rig
from cabin_monitor.graph.table import sensor_topics
from cabin_monitor.replay.codec import Codec
from measure import COMMAND, jpegs, measured, time_the_floor

VIEWS = ("left", "front", "mirror", "right")
WARM_UP_S = 10


def hands_bundle(folder: Path) -> Path:
    """Trained on the simulator: its answers on real footage mean nothing, but it costs the same."""
    from cabin_monitor.replay import simulated
    from cabin_monitor.simulation.script import Act, Event, Script

    if not (bundle := folder / "hands").exists():
        script = Script(6, [Event("driver", 3, 7, Act.HANDS_IN_LAP)], "simulator_hands")
        rows, drives = (
            "drive,seat,start_s,end_s,label,person\n",
            [folder / "0.mcap", folder / "1.mcap"],
        )
        for n, drive in enumerate(drives):
            simulated.write_bag(drive, simulated.simulated_samples(script, n))
            rows += f"{n}.mcap,driver,0,2.5,wheel,p{n}\n{n}.mcap,driver,3.5,6,lap,p{n}\n"
        (labels := folder / "labels.csv").write_text(rows)
        options = "--rig", script.rig, "--labels", labels, "--cache", folder, "--out", bundle
        measured(*COMMAND, "train", "hands", *drives, *options, "--set", "steps=50")
    return bundle


def write_rig(folder: Path, data: Path, bundle: Path) -> Path:
    stops = dict(zip(CAR_SEATS[1:], (35, -16, 0, 16), strict=True))
    region = [0.4, 0, 1, 0.9]
    content = {
        "cameras": {
            "driver": {"topic": "/driver/compressed", "seats": {"driver": {"region": region}}},
            "cabin": {
                "topic": "/pan/compressed",
                "pan": {"backend": "joint_state"},
                "seats": {seat: {"pan_deg": deg, "region": region} for seat, deg in stops.items()},
            },
        },
        "hands": {
            "views": {v: {"topic": f"/{v}/compressed"} for v in VIEWS},
            "bundle": str(bundle),
        },
        "wearables": list(CAR_SEATS),
        "vehicle": {"profile": "rav4", "dbc": str(data / "can/dbc/toyota_new_mc_pt_generated.dbc")},
        "recorder": {"folder": str(folder / "drives")},
    }
    (path := folder / "rig.yaml").write_text(yaml.safe_dump(content))
    return path


def load(rig: Rig, clip: Path, side_clip: Path, data: Path) -> Iterator[tuple[str, Any]]:
    """Every sensor's samples from time zero, without end."""
    from cabin_monitor.core.jpeg import CameraImage
    from cabin_monitor.replay.sources import can_source
    from cabin_monitor.simulation.people import Person
    from cabin_monitor.simulation.script import Script

    def camera(topic: str, images: list[bytes], rate_hz: int, phase: int) -> Iterator[Any]:
        for n in itertools.count():
            stamp = n * SECOND // rate_hz + phase * SECOND // 27
            yield topic, CameraImage(stamp, "", images[(n + 7 * phase) % len(images)])

    def bus() -> Iterator[Any]:
        first, length = log[0][1].stamp, log[-1][1].stamp - log[0][1].stamp
        for lap, (topic, frame) in ((lap, one) for lap in itertools.count() for one in log):
            yield topic, replace(frame, stamp=frame.stamp - first + lap * length)

    wide, small = jpegs(clip, (1280, 720), 30), jpegs(side_clip, (640, 480), 5)
    log = list(can_source(data / "can/rav4/rav4_60s.log.gz", rig.vehicle, None).stream())
    straps = (Person(seat, Script(7200, []), 0).vitals(0) for seat in CAR_SEATS)
    streams = [
        camera("/driver/compressed", wide, 30, 0),
        camera("/pan/compressed", wide[::3], 10, 1),
        *(camera(f"/{view}/compressed", small, 5, 2 + n) for n, view in enumerate(VIEWS)),
        *(((topics.vitals(one.seat), one) for one in strap) for strap in straps),
        bus(),
    ]
    return heapq.merge(*streams, key=lambda item: item[1].stamp)


def generate(given: argparse.Namespace) -> None:
    """Publishes the load, and plays the pan camera's joint."""
    from cabin_monitor.ros.runtime import message_class, qos, ros_runtime
    from cabin_monitor.sensors.pan.servos import JointState, SimulatedServo

    rig, codec, servo = load_rig(given.generate), Codec(), SimulatedServo(0, 120)
    stream = load(rig, given.clip, given.side_clip, given.data)
    types = load_types(rig)
    with ros_runtime(rig) as runtime:
        from rclpy.node import Node

        runtime.add(node := Node("load"))
        outputs = {
            name: node.create_publisher(message_class(kind), name, qos(100, reliable=False))
            for name, kind in types.items()
        }
        node.create_subscription(
            message_class("std_msgs/msg/Float64MultiArray"),
            "/pan_controller/commands",
            lambda command: servo.move(time.time_ns(), math.degrees(command.data[0])),
            10,
        )
        print(flush=True)
        start = turned = time.time_ns()
        for topic, sample in stream:
            if (wait := start + sample.stamp - time.time_ns()) > SECOND // 1000:
                time.sleep(seconds(wait))
            stamp = min(start + sample.stamp, time.time_ns())
            outputs[topic].publish(codec.encode(replace(sample, stamp=stamp), types[topic]))
            if (now := time.time_ns()) - turned > SECOND // 50:
                turned = now
                joint = JointState(now, ("pan_joint",), (math.radians(servo.angle(now)[1]),))
                outputs["/joint_states"].publish(codec.encode(joint, types["/joint_states"]))
                runtime.spin_once(0)
                if runtime.stopping.is_set():
                    return


def listen(rig: Rig) -> None:
    """Only receives the load, which no ROS program could do with less."""
    from cabin_monitor.ros.runtime import message_class, qos, ros_runtime

    with ros_runtime(rig) as runtime:
        from rclpy.node import Node

        runtime.add(node := Node("listener"))
        for name, kind in load_types(rig).items():
            node.create_subscription(
                message_class(kind), name, len, qos(100, reliable=False), raw=True
            )
        runtime.spin_until(lambda: False)


def load_types(rig: Rig) -> dict[str, str]:
    fed = (topic for topic in sensor_topics(rig) if topic.kind is not samples.PanState)
    return {one.name: one.message_type for one in fed} | {
        "/joint_states": "sensor_msgs/msg/JointState"
    }


def host(report: Path) -> None:
    """One process of the graph, which notes its floor and each driver frame's way to the rules."""
    from cabin_monitor.alerts.stage import AlertStage
    from cabin_monitor.ros.host import main

    spent = time_the_floor() if report.name == "perception" else Counter()
    frames, marks, receive = [], [], AlertStage.receive

    def noting(stage: AlertStage, source: str, sample: samples.Sample) -> Any:
        outputs = receive(stage, source, sample)
        if source == topics.observation("driver"):
            frames.append((sample.stamp, time.time_ns()))
        return outputs

    AlertStage.receive = noting
    signal.signal(signal.SIGUSR1, lambda *_: marks.append(dict(spent)))
    atexit.register(lambda: report.write_text(json.dumps({"frames": frames, "marks": marks})))
    sys.argv = ["", report.name, "--ros-args", "-p", f"rig:={report.with_name('rig.yaml')}"]
    main()


@contextmanager
def running(*arguments: object, **options: Any) -> Iterator[psutil.Popen]:
    process = psutil.Popen([sys.executable, __file__, *map(str, arguments)], **options)
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


def reference_rig(given: argparse.Namespace) -> SimpleNamespace:
    from cabin_monitor.replay.bag_reader import Bag

    with tempfile.TemporaryDirectory() as scratch:
        folder, inputs = Path(scratch), (given.data, given.clip, given.side_clip)
        rig = write_rig(folder, given.data, given.bundle or hands_bundle(folder))
        names, cpu = processes(load_rig(rig)), []
        with ExitStack() as stack:
            source = stack.enter_context(
                running(*inputs, "--generate", rig, stdout=subprocess.PIPE)
            )
            listener = stack.enter_context(running(*inputs, "--listen", rig))
            source.stdout.readline()
            started = time.time_ns()
            hosts = {n: stack.enter_context(running(*inputs, "--host", folder / n)) for n in names}
            for wait_s in (WARM_UP_S, given.seconds):
                time.sleep(wait_s)
                cpu.append(
                    {
                        name: sum(one.cpu_times()[:2])
                        for name, one in {**hosts, "": listener}.items()
                    }
                )
                for one in hosts.values():
                    one.send_signal(signal.SIGUSR1)
            memory_mb = {
                name: round(one.memory_full_info().pss / 1e6) for name, one in hosts.items()
            }
            ended = time.time_ns()
            time.sleep(0.5)
        before, after = json.loads((folder / "perception").read_text())["marks"]
        stamps, ruled = np.array(json.loads((folder / "alerts").read_text())["frames"]).T
        counted = (stamps > ended - given.seconds * SECOND) & (stamps <= ended)
        bag = Bag(next((folder / "drives").iterdir()))
        kept = Counter(
            one.topic
            for one in bag.messages(bag.types)
            if 0 <= ended - one.recorded < given.seconds * SECOND
        )
    return SimpleNamespace(
        cores={name: (cpu[1][name] - cpu[0][name]) / given.seconds for name in names},
        floor={name: (after[name] - before[name]) / given.seconds for name in after},
        receiving=(cpu[1][""] - cpu[0][""]) / given.seconds,
        memory_mb=memory_mb,
        dropped=int((np.round(np.diff(stamps[counted]) * 30 / SECOND) - 1).sum()),
        frames=int(counted.sum()),
        latency_ms=np.percentile((ruled - stamps)[counted] / 1e6, [50, 99]).round().tolist(),
        ready_s=seconds(int(ruled[0]) - started),
        masked=[kept[topics.masked(camera)] for camera in ("driver", "cabin")],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds can/rav4 and can/dbc")
    parser.add_argument("clip", type=Path, help="for the cabin cameras; the driver on the right")
    parser.add_argument("side_clip", type=Path, help="for the hand views")
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--bundle", type=Path, help="of the hands; else one is trained")
    parser.add_argument("--generate", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--listen", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--host", type=Path, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.generate:
        generate(given)
    elif given.listen:
        listen(load_rig(given.listen))
    elif given.host:
        host(given.host)
    else:
        print(json.dumps(vars(reference_rig(given)), default=float))


if __name__ == "__main__":
    main()
