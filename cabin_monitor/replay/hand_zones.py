"""Proposes the zones of each hand view from where the hands were, and draws them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from cabin_monitor.core.geometry import Box
from cabin_monitor.core.pixels import Pixels, upright
from cabin_monitor.core.samples import Frame, Hands, Status
from cabin_monitor.core.stamps import seconds
from cabin_monitor.estimators.hands import LOCATIONS, meanings
from cabin_monitor.graph.anonymizers import masked_still
from cabin_monitor.graph.hands import view_topic
from cabin_monitor.replay.drive import Drive
from cabin_monitor.replay.labels import Label, Labels
from cabin_monitor.replay.sources import Stream
from cabin_monitor.viewing.annotations import draw_label

_LEAST_SIGHTINGS = 5
_ROOM_TO_MOVE = 0.07  # of the image
_ZONES = [name for name in LOCATIONS if name != "air"]


class HandZones:
    """With no labels, both hands are taken to be on the wheel throughout."""

    def __init__(self, drive: Drive) -> None:
        self._drive = drive
        self._seen: list[Hands] = []
        self._frames: dict[str, Pixels] = {}

    def add(self, hands: Hands) -> None:
        self._seen.append(hands)

    def keeping_frames(self, stream: Stream) -> Stream:
        for topic, sample in stream:
            if isinstance(sample, Frame) and sample.pixels is not None:
                self._frames[topic] = sample.pixels
            yield topic, sample

    def proposals(self, labels: Labels | None) -> dict[str, dict[str, Box]]:
        places: dict[tuple[str, str], list[tuple[float, float]]] = defaultdict(list)
        for side, zone, row in self._told(labels):
            for hands in self._seen:
                if row.start_s <= seconds(hands.stamp - self._drive.start) < row.end_s:
                    hand = hands.hands[side]
                    for view, x, y in zip(hand.views, hand.x, hand.y, strict=True):
                        places[view, zone].append((x, y))
        return {
            view: {
                zone: _around(places[view, zone])
                for zone in _ZONES
                if len(places[view, zone]) >= _LEAST_SIGHTINGS
            }
            for view in self._drive.rig.hands.views
        }

    def picture(self, name: str, zones: dict[str, Box]) -> Pixels:
        """A recording holds no image of a hand view; then the zones stand on grey."""
        rig, pixels = self._drive.rig, np.full((480, 640, 3), 70, np.uint8)
        view = rig.hands.views[name]
        camera = rig.cameras.get(view.camera or "")
        if (
            frame := self._frames.get(camera.topic if camera else view_topic(rig, name))
        ) is not None:
            pixels = masked_still(upright(frame, (camera or view).rotation_deg))
        for zone, box in zones.items():
            draw_label(pixels, box, [zone], Status.NORMAL)
        return pixels

    def _told(self, labels: Labels | None) -> Iterator[tuple[int, str, Label]]:
        rig, rows = self._drive.rig, [Label("", "", 0, np.inf, "wheel", "", 0)]
        if labels:
            rows = labels.of_drive(self._drive.sources[0].path, rig.seats, np.inf)
            rows = [row for row in rows if row.label and row.seat == rig.hands.seat]
        for row in rows:
            try:
                told = list(meanings(row.label))
            except ValueError as error:
                assert labels
                raise labels.error(row.line, str(error)) from error
            yield from ((side, name, row) for sides, name in told for side in sides or (0, 1))


def _around(places: Sequence[tuple[float, float]]) -> Box:
    low, high = np.percentile(places, [5, 95], axis=0)
    return Box(*np.r_[low - _ROOM_TO_MOVE, high + _ROOM_TO_MOVE].clip(0, 1).round(2).tolist())
