"""Hours of the simulated car with random faults, offline or live, scored against its script.

A dozen random minutes are rendered once and then played in random order. In each, one sensor may
fall silent, or a camera may freeze, go dark or send garbage. Live, a process is also killed every
ten minutes. Offline, no masked images are made, which would take three times as long.
"""

import argparse
import random
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil

from cabin_monitor.core.jpeg import CameraImage, decompress
from cabin_monitor.core.pixels import keep_opencv_to_one_thread
from cabin_monitor.core.samples import DRIVER, Alert, CabinState, Frame, Kind, MaskedImage, Sample
from cabin_monitor.core.stamps import SECOND, seconds
from cabin_monitor.graph import topics
from cabin_monitor.graph.plan import processes
from cabin_monitor.graph.rig import RecorderSettings, load_rig
from cabin_monitor.graph.table import recorded_topics
from cabin_monitor.replay.drive import Drive
from cabin_monitor.replay.evaluation.matching import match
from cabin_monitor.replay.labels import Label
from cabin_monitor.replay.offline import scheduler_for
from cabin_monitor.replay.results import Results
from cabin_monitor.replay.simulated import START, simulated_samples, write_bag
from cabin_monitor.replay.sources import Stream
from cabin_monitor.replay.summary import AlertRow
from cabin_monitor.simulation.script import SEATS, Act, Event, Script
from cabin_monitor.simulation.truth import alert_events

RIG = load_rig("simulator")
EYES = RIG.cameras["driver"].topic
SEATS_OF = (
    {camera.topic: RIG.seats_of(name) for name, camera in RIG.cameras.items()}
    | {topic: [seat] for topic, seat in RIG.seats_by_wearable().items()}
    | {RIG.vehicle.topic: [DRIVER]}
)
DRIVING = [(Act.EYES_CLOSED, s) for s in (1.8, 4, 7)] + [(Act.LOOK_LEFT, 4.5), (Act.YAWN, 3.5)]
RECOVERY_S, KILL_EVERY_S = 3, 600


class Fault(NamedTuple):
    topic: str
    start_s: float
    end_s: float
    kind: str


class Soak:
    def __init__(self, minutes: int, seed: int) -> None:
        rng, self.minutes = random.Random(seed), minutes
        self._scripts = [_minute(rng) for _ in range(min(minutes, 12))]
        self._order = [rng.randrange(len(self._scripts)) for _ in range(minutes)]
        self._faults = [_fault(rng, 60 * minute) for minute in range(minutes)]
        self.outages: list[Fault] = []
        self._alerts: dict[tuple[str, str, str, int], int] = {}
        self._memory_mb: list[float] = []
        self._state: tuple[int, float] | None = None
        self._gaps_s = np.zeros(2)

    def samples(self) -> Stream:
        rendered = [list(simulated_samples(script, 0)) for script in self._scripts]
        dark = CameraImage.of(0, "", np.zeros((240, 320, 3), np.uint8)).data
        for minute, (number, fault) in enumerate(zip(self._order, self._faults, strict=True)):
            images = {"dark": dark, "garbage": b"\xff\xd8 no picture"}
            for topic, sample in rendered[number]:
                changes = {"stamp": sample.stamp + 60 * minute * SECOND}
                time_s = seconds(changes["stamp"] - START)
                if topic == fault.topic and fault.start_s <= time_s < fault.end_s:
                    if fault.kind == "silent":
                        continue
                    changes["data"] = images.setdefault(fault.kind, sample.data)
                yield topic, replace(sample, **changes)

    def listen(self, topic: str, sample: Sample) -> None:
        if isinstance(sample, Alert):
            self._alerts[sample.seat, sample.kind, sample.source, sample.start] = sample.stamp
        elif isinstance(sample, CabinState):
            (stamp, heard), self._state = (
                self._state or (sample.stamp, time.monotonic()),
                (sample.stamp, time.monotonic()),
            )
            self._gaps_s = np.maximum(
                self._gaps_s, (seconds(sample.stamp - stamp), time.monotonic() - heard)
            )
            if sample.stamp - START >= 60 * SECOND * len(self._memory_mb):
                family = psutil.Process().children() or [psutil.Process()]
                graph = [one for one in family if "cabin_monitor.ros.player" not in one.cmdline()]
                self._memory_mb.append(sum(one.memory_info().rss for one in graph) / 1e6)

    def report(self) -> None:
        alerts = [
            AlertRow(seat, kind, "", seconds(start - START), seconds(end - START), "")
            for (seat, kind, _, start), end in self._alerts.items()
            if kind != Kind.FATIGUE  # Right for a driver who nods off every minute, but unscripted.
        ]
        rows = list(self._events())
        _, moments = match(alerts, rows, "", 2)
        excused = {(row.seat, row.label, row.start_s) for row in rows if row.line}
        counted = [one for one in moments if (one.seat, one.kind, one.start_s) not in excused]
        for name, own in (
            ("faults, by seat", [one for one in counted if one.kind == Kind.DEGRADED]),
            ("occupant alerts", [one for one in counted if one.kind != Kind.DEGRADED]),
        ):
            print(f"{name}: {dict(Counter(one.outcome for one in own))}")
        wrong = [one for one in counted if one.outcome != "found"]
        print(Counter((one.outcome, one.kind) for one in wrong), *wrong[:10], sep="\n  ")
        print(
            "longest gap between states: {:.1f} s of the drive, {:.1f} s of ours".format(
                *self._gaps_s
            )
        )
        tenths = [part.max() for part in np.array_split(self._memory_mb, min(self.minutes, 10))]
        print("MB, by tenth of the drive:", *(f"{mb:.0f}" for mb in tenths))

    def _events(self) -> Iterator[Label]:
        """With a `line` of 1 where the sensor that would show it was down."""
        for minute, (number, fault) in enumerate(zip(self._order, self._faults, strict=True)):
            for seat, start_s, end_s, kind in alert_events(self._scripts[number]):
                span = start_s + 60 * minute, end_s + 60 * minute
                sensor = RIG.wearable_topic(seat) if kind.startswith("pulse") else EYES
                yield Label(
                    "", seat, *span, kind, "", _is_down(sensor, span, [fault, *self.outages])
                )
            for seat in SEATS_OF[fault.topic]:
                down = _is_down(fault.topic, fault[1:3], self.outages)
                yield Label("", seat, *fault[1:3], Kind.DEGRADED, "", down)
        for outage in self.outages:
            yield from (Label("", seat, *outage[1:3], Kind.DEGRADED, "", 1) for seat in SEATS)


def _is_down(topic: str, span: tuple[float, float], faults: list[Fault]) -> bool:
    return any(
        one.topic in {topic, ""} and one.start_s < span[1] and span[0] < one.end_s + RECOVERY_S
        for one in faults
    )


def _minute(rng: random.Random) -> Script:
    events = [
        Event(DRIVER, start, start + length, act)
        for slot, (act, length) in enumerate(rng.sample(DRIVING, 3))
        for start in [20 * slot + rng.uniform(4, 9)]
    ]
    pulse, start = rng.choice((Act.PULSE_HIGH, Act.PULSE_LOW)), rng.uniform(12, 20)
    return Script(60, [*events, Event(rng.choice(SEATS[1:]), start, start + 22, pulse)])


def _fault(rng: random.Random, from_s: float) -> Fault:
    topic, start_s = rng.choice(list(SEATS_OF)), from_s + rng.uniform(3, 35)
    kinds = ("silent", "frozen", "dark", "garbage") if "image" in topic else ("silent",)
    return Fault(topic, start_s, start_s + rng.uniform(12, 20), rng.choice(kinds))


def offline(soak: Soak, folder: Path) -> None:
    stream = (
        (topic, Frame(one.stamp, decompress(one.data)) if isinstance(one, CameraImage) else one)
        for topic, one in soak.samples()
    )
    wanted = [topic.name for topic in recorded_topics(RIG) if topic.kind is not MaskedImage]
    results = Results(folder / "out", RIG, START, (), ())
    for topic, sample in scheduler_for(Drive(RIG, [], set(), (), [], None), wanted).run(
        stream, START
    ):
        results.add(topic, sample)
        soak.listen(topic, sample)
    results.finish("Soak", [])


def live(soak: Soak, folder: Path) -> None:
    from cabin_monitor.ros.supervisor import Playback, run_graph

    write_bag(folder / "drive.mcap", soak.samples())
    rig = RIG.model_copy(update={"recorder": RecorderSettings(folder=folder / "recorded")})
    victims = cycle(processes(rig))

    def listen(topic: str, sample: Sample) -> None:
        soak.listen(topic, sample)
        if (time_s := seconds(sample.stamp - START)) > KILL_EVERY_S * (len(soak.outages) + 0.75):
            soak.outages.append(Fault("", time_s, time_s + 5, victim := next(victims)))
            next(one for one in psutil.Process().children() if victim in one.cmdline()).kill()

    heard = [topic for topic in recorded_topics(rig) if topic.name in {topics.ALERTS, topics.STATE}]
    run_graph(rig, Playback(folder / "drive.mcap", 1, loop=False), heard, listen, foxglove=False)
    print(f"{len(soak.outages)} processes killed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mode", choices=("offline", "live"))
    parser.add_argument("hours", type=float)
    parser.add_argument("--seed", type=int, default=0)
    given, began = parser.parse_args(), time.monotonic()
    keep_opencv_to_one_thread()
    soak = Soak(round(60 * given.hours), given.seed)
    with tempfile.TemporaryDirectory() as scratch:
        (live if given.mode == "live" else offline)(soak, Path(scratch))
    soak.report()
    print(f"{time.monotonic() - began:.0f} s in all")


if __name__ == "__main__":
    main()
