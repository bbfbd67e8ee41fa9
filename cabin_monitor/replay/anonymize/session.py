"""One picture, video or image topic on its way through the anonymizer, and what is noted of it."""

import zlib
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.pixels import Pixels
from cabin_monitor.core.samples import ScannedFrame
from cabin_monitor.core.stamps import SECOND, seconds
from cabin_monitor.graph.anonymizers import make_anonymizer, make_crowd, still_crowd
from cabin_monitor.privacy.anonymizer import Anonymized
from cabin_monitor.privacy.settings import EscrowSettings, MaskSettings

MOST_DOUBTS = 24
_AUDIT_WIDTH = 480
_LOST_HEAD_DOUBT, _BLANK_DOUBT, _NO_FACE_DOUBT = 0.8, 0.6, 0.4


@dataclass(frozen=True)
class Options:
    masks: MaskSettings = field(default_factory=MaskSettings)
    escrow: EscrowSettings | None = None
    keep_audio: bool = False
    keep_metadata: bool = False
    drop_undecodable: bool = False


class Doubt(NamedTuple):
    level: float
    source: str
    time_s: float | None
    why: str
    jpeg: bytes  # of the output


@dataclass
class Outcome:
    counts: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)  # of files in a folder
    doubts: list[Doubt] = field(default_factory=list)

    def merge(self, other: "Outcome") -> None:
        self.counts += other.counts
        self.notes += other.notes
        self.doubts = sorted([*self.doubts, *other.doubts], key=lambda one: -one.level)[
            :MOST_DOUBTS
        ]


class Session:
    """Frames come out in the order in which they went in, some of them later."""

    def __init__(self, source: str, options: Options, *, still: bool = False) -> None:
        masks, heads = options.masks, options.masks.mode == "swap" or options.escrow is not None
        if masks.seed is not None:
            masks = masks.model_copy(update={"seed": masks.seed + zlib.crc32(source.encode())})
        self._source, self._still = source, still
        self._crowd = still_crowd(heads=heads) if still else make_crowd(heads=heads)
        self._anonymizer = make_anonymizer(source, masks, options.escrow, offline=not still)
        self._counts: Counter[str] = Counter()
        self._doubts: dict[int, Doubt] = {}  # The worst of each second.
        self._first: int | None = None

    def add(self, stamp: int, pixels: Pixels, *, damaged: bool = False) -> list[Pixels]:
        frame = ScannedFrame(stamp, pixels, None)
        try:
            frame = frame if damaged else self._crowd.scan(stamp, pixels, still=self._still)
        except Exception:  # Whatever went wrong, the frame is blanked, and counted as such.
            self._counts["failed"] += 1
        return [self._noted(one) for one in self._anonymizer.add(frame)]

    def flush(self) -> list[Pixels]:
        return [self._noted(one) for one in self._anonymizer.flush()]

    def close(self) -> Outcome:
        """After `flush`."""
        self._anonymizer.finish()
        if (witness := self._anonymizer.witness) and witness.problem:
            raise InputError(witness.problem)
        failed = self._counts.pop("failed", 0)
        notes = [f"{self._source}: the detector failed on {failed} frames."] if failed else []
        return Outcome(self._counts, notes, doubts=list(self._doubts.values()))

    def _noted(self, done: Anonymized) -> Pixels:
        frame, counts = done.original, self._counts
        self._first = frame.stamp if self._first is None else self._first
        counts["frames"] += 1
        counts["blanked"] += frame.faces is None
        counts["swapped"] += done.swapped
        level, why = max(
            (frame.doubt, "Something here came near to counting as a face, and is not masked."),
            (_LOST_HEAD_DOUBT * bool(frame.unwatched), "A face was lost; its place is masked."),
            (_BLANK_DOUBT * (frame.faces is None), "It could not be searched, so it is blank."),
            (_NO_FACE_DOUBT * (not done.masked), "No face was found, and nothing is masked."),
        )
        second, doubts = frame.stamp // SECOND, self._doubts
        mildest = min(doubts, key=lambda one: doubts[one].level, default=0)
        rival = second if second in doubts or len(doubts) < MOST_DOUBTS else mildest
        if level > (doubts[rival].level if rival in doubts else 0):
            doubts.pop(rival, None)
            time_s = None if self._still else seconds(frame.stamp - self._first)
            doubts[second] = Doubt(level, self._source, time_s, why, _thumbnail(done.pixels))
        return done.pixels


def _thumbnail(pixels: Pixels) -> bytes:
    scale = min(_AUDIT_WIDTH / max(pixels.shape[:2]), 1)
    size = [max(round(side * scale), 1) for side in pixels.shape[1::-1]]
    return cv2.imencode(".jpg", cv2.resize(pixels, size))[1].tobytes()
