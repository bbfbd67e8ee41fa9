"""CPU of the CAN bridge and vehicle stage, beside only receiving the same frames.

A log is sent in real time over python-can's virtual bus; only the receiving thread is timed.
"""

import argparse
import threading
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import can

from cabin_monitor.core.device import Link
from cabin_monitor.core.samples import Sample
from cabin_monitor.graph.rig import Rig, load_profile
from cabin_monitor.graph.specs import Mode
from cabin_monitor.graph.table import graph_table
from cabin_monitor.replay.codec import Codec


def only_receive(stopping: threading.Event) -> None:
    with can.Bus("car", "virtual") as bus:
        while not stopping.is_set():
            bus.recv(0.2)


def bridge_of(rig: Rig) -> Callable[[threading.Event], None]:
    bridge, vehicle = graph_table(rig, Mode.LIVE)[:2]
    device, runner, codec = bridge.build(), vehicle.runner(), Codec()

    def decode(frame: Sample) -> None:
        for state in runner.push(vehicle.inputs[0].name, frame):
            codec.encode(state, vehicle.outputs[0].message_type)

    return lambda stopping: device.serve(Link(decode, time.time_ns, stopping))


def cpu_share(receive: Callable[[threading.Event], None], frames: list[can.Message]) -> float:
    stopping, spent = threading.Event(), []

    def timed() -> None:
        receive(stopping)
        spent.append(time.thread_time())

    (thread := threading.Thread(target=timed)).start()
    time.sleep(0.3)
    with can.Bus("car", "virtual") as car:
        began = time.monotonic() - frames[0].timestamp
        for frame in frames:
            time.sleep(max(began + frame.timestamp - time.monotonic(), 0))
            car.send(frame)
    stopping.set()
    thread.join()
    return spent[0] / (frames[-1].timestamp - frames[0].timestamp)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path)
    parser.add_argument("dbc", type=Path)
    given = parser.parse_args()
    frames = list(can.LogReader(given.log))
    frames = [frame for frame in frames if frame.timestamp < frames[0].timestamp + 10]
    bus = {"interface": "virtual", "channel": "car"}
    rig = Rig(vehicle={"profile": load_profile("rav4"), "dbc": given.dbc, "bus": bus})
    runs = [(cpu_share(only_receive, frames), cpu_share(bridge_of(rig), frames)) for _ in range(3)]
    floor, ours = map(median, zip(*runs, strict=True))
    print(
        f"{len(frames) / 10:.0f} frames/s: receiving {floor:.2%} of a core,",
        f"bridge {ours:.2%}: {ours / floor:.2f}x",
    )


if __name__ == "__main__":
    main()
