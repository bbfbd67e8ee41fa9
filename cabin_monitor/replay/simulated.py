"""Writes a simulated drive as a bag on the topics of its script's rig."""

import heapq
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import repeat
from pathlib import Path

from cabin_monitor.core.samples import DRIVER, Sample
from cabin_monitor.core.stamps import SECOND
from cabin_monitor.graph.hands import view_topic
from cabin_monitor.graph.rig import load_rig
from cabin_monitor.graph.table import sensor_topics
from cabin_monitor.replay.bag_writer import BagWriter
from cabin_monitor.replay.codec import Codec
from cabin_monitor.replay.sources import Stream
from cabin_monitor.replay.summary import write_csv
from cabin_monitor.simulation.bus import can_frames
from cabin_monitor.simulation.cameras import film
from cabin_monitor.simulation.hand_views import film_hands
from cabin_monitor.simulation.people import Person
from cabin_monitor.simulation.script import SCRIPTS, SEATS, Script
from cabin_monitor.simulation.truth import alert_events

START = 1_800_000_000 * SECOND


def simulated_samples(script: Script, seed: int) -> Stream:
    rig = load_rig(script.rig)
    assert rig.vehicle
    people = {seat: Person(seat, script, seed) for seat in SEATS}
    sensors: dict[str, Iterator[Sample]] = {
        rig.vehicle.topic: can_frames(script, START),
        **{camera.topic: film(name, people, script, START) for name, camera in rig.cameras.items()},
        **{
            view_topic(rig, name): film_hands(name, people[DRIVER], script, START)
            for name in rig.hands.views
        },
        **{rig.wearable_topic(seat): people[seat].vitals(START) for seat in rig.wearables},
    }
    streams = [zip(repeat(topic), samples) for topic, samples in sensors.items()]
    return heapq.merge(*streams, key=lambda item: item[1].stamp)


def write_bag(path: Path, samples: Stream, delay: Callable[[str], int] = lambda _: 0) -> None:
    """`delay` says how long after its stamp a topic's next message is recorded."""
    rigs = map(load_rig, {script.rig for script in SCRIPTS.values()})
    types = {topic.name: str(topic.message_type) for rig in rigs for topic in sensor_topics(rig)}
    with closing(BagWriter(path, Codec())) as bag:
        for topic, sample in samples:
            bag.write(topic, types[topic], sample, delay(topic))


def write_labels(path: Path, script: Script, seed: int, *, as_alerts: bool = False) -> None:
    rows = [
        (
            seat,
            float(max(start_s, 0)),
            float(end_s),
            act,
            f"simulated_{seed}_{seat}" if seat in SEATS else "",
        )
        for seat, start_s, end_s, act in (alert_events(script) if as_alerts else script.events)
    ]
    write_csv(path, ("seat", "start_s", "end_s", "label", "person"), rows)
