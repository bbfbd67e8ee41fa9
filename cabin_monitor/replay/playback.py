"""Which topics of a bag feed a rig's graph."""

from cabin_monitor.core import samples
from cabin_monitor.core.errors import InputError
from cabin_monitor.graph import topics
from cabin_monitor.graph.rig import Rig
from cabin_monitor.graph.specs import COMPRESSED_IMAGE, IMAGE, Topic
from cabin_monitor.graph.table import recorded_topics, sensor_topics
from cabin_monitor.replay.bag_reader import Bag
from cabin_monitor.replay.codec import AUDIO_TYPES, CAN_TYPES, VIDEO_TYPES

_WORKED_OUT_AGAIN = {topics.ALERTS, topics.STATE, topics.WINDOWS, topics.BREATHING}
_INTERCHANGEABLE = {
    samples.Frame: (IMAGE, COMPRESSED_IMAGE, *VIDEO_TYPES),
    samples.CanFrame: CAN_TYPES,
    samples.Sound: AUDIO_TYPES,
}


def observed_topics(rig: Rig) -> list[Topic]:
    """Of our own recordings: their pixels are masked, so the graph starts from the observations."""
    return [
        topic
        for topic in recorded_topics(rig)
        if topic.name not in _WORKED_OUT_AGAIN and topic.kind is not samples.Estimate
    ]


def played_topics(bag: Bag, rig: Rig) -> list[Topic]:
    if topics.DRIVE in bag.types:
        return [topic for topic in observed_topics(rig) if topic.name in bag.types]
    require_topics(bag, sensor_topics(rig), exact=True)
    return sensor_topics(rig)


def require_topics(bag: Bag, wanted: list[Topic], *, exact: bool = False) -> None:
    """Unless `exact`, images and CAN frames may be of any type that we read."""
    for topic in wanted:
        if topic.name not in bag.types:
            present = ", ".join(sorted(bag.types)) or "none"
            raise InputError(f"{bag.path} has no topic {topic.name}; it has {present}")
        others = () if exact else _INTERCHANGEABLE.get(topic.kind, ())
        if (found := bag.types[topic.name]) not in (topic.message_type, *others):
            raise InputError(f"{bag.path}: {topic.name} is {found}, not {topic.message_type}")
