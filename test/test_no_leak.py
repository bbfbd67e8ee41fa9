"""A whole drive under default settings, searched for anything that would tell who was there."""

import base64
import re
from itertools import islice

from cabin_monitor.core.samples import MaskedImage
from cabin_monitor.graph.rig import load_rig
from cabin_monitor.graph.specs import COMPRESSED_IMAGE, IMAGE, Mode, StageSpec
from cabin_monitor.graph.table import stages
from cabin_monitor.graph.viewers import viewer_table
from cabin_monitor.privacy import anonymizer
from cabin_monitor.replay.bag_reader import Bag
from cabin_monitor.replay.drive import open_path
from cabin_monitor.replay.scheduler import Scheduler
from cabin_monitor.replay.simulated import START, simulated_samples, write_bag
from cabin_monitor.replay.sources import merged
from cabin_monitor.simulation.script import Act, Event, Script
from drives import faces_in, pixels_of, replayed

SCRIPT = Script(
    5, [Event("driver", 0.5, 2, Act.EYES_CLOSED), Event("driver", 2.5, 4, Act.LOOK_LEFT)]
)
LONG_LIST = re.compile(r"(?:-?\d*\.\d+(?:e-?\d+)?[,\s]+){100}")


def numbers_in(message):
    if hasattr(message, "dtype"):
        return message.size if message.dtype.kind == "f" else 0
    if isinstance(message, list):
        return max(map(numbers_in, message), default=0)
    return (
        max(map(numbers_in, vars(message).values()), default=0)
        if hasattr(message, "__msgtype__")
        else 0
    )


def leaks_of(folder):
    write_bag(folder / "raw.mcap", simulated_samples(SCRIPT, 0))
    out = replayed(folder / "out", recording=folder / "raw.mcap", rig="simulator")
    pictures, leaks = {}, set()
    for path in out.rglob("*"):
        if path.suffix == ".mcap":
            bag = Bag(path)
            for topic, _, data in bag.messages(bag.types):
                message = bag.codec.deserialize(data, bag.types[topic])
                if bag.types[topic] in {IMAGE, COMPRESSED_IMAGE}:
                    pictures.setdefault(f"recorded {topic}", []).append(message.data)
                if numbers_in(message) >= 100:  # An identity has 128, and a mesh 1,404.
                    leaks.add(topic)
        else:
            text = path.read_text()
            pictures[path.name] = [
                base64.b64decode(one) for one in re.findall(r'base64,([^"]+)', text)
            ]
            leaks |= {path.name} if LONG_LIST.search(text) else set()

    rig = load_rig("simulator")
    *drawing, server = viewer_table(rig)
    live = [
        *stages(rig, Mode.PLAYBACK).values(),
        *(one for one in drawing if isinstance(one, StageSpec)),
    ]
    offered = {
        topic.name for topic in server.inputs if topic.message_type in {IMAGE, COMPRESSED_IMAGE}
    }
    for topic, sample in Scheduler(live).run(
        merged(open_path(folder / "raw.mcap", "simulator").sources), START
    ):
        if topic in offered:
            assert isinstance(sample, MaskedImage)
            pictures.setdefault(f"offered {topic}", []).append(sample.data)
    assert len([name for name, found in pictures.items() if found]) == 2 + 1 + len(offered)
    return leaks | {
        name
        for name, jpegs in pictures.items()
        if any(faces_in(pixels_of(one)) for one in islice(jpegs, 0, None, 3))
    }


def test_nothing_written_or_offered_to_a_viewer_holds_a_face_or_an_identity(tmp_path):
    assert leaks_of(tmp_path) == set()


def test_with_masking_switched_off_the_same_search_finds_faces_everywhere(tmp_path, monkeypatch):
    monkeypatch.setattr(anonymizer, "paint", lambda *_: None)
    assert len(leaks_of(tmp_path)) == 7
