"""Looks for every face in a picture, whoever's it is, so that it can be masked."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2

from cabin_monitor.core.geometry import Box
from cabin_monitor.core.pixels import Pixels
from cabin_monitor.core.stamps import SECOND
from cabin_monitor.vision.detector import Detection
from cabin_monitor.vision.yunet import Yunet

MASK_FROM, SURE_FROM = 0.3, 0.7
_DOUBT_FROM, _TURNED_FROM = 0.15, 0.6
_QUICK_PIXELS, _FINE_PIXELS, _STILL_PIXELS, _COARSE_PIXELS = 640 * 360, 1920 * 1080, 6e6, 160 * 120
_QUICK_EVERY, _FINE_EVERY, _TURNED_EVERY = SECOND * 9 // 100, SECOND * 55 // 100, SECOND // 2
_LARGE, _LARGE_FROM = 0.12, 0.5
_MOST_FRAMES_UNSEARCHED = 5
_CHANGED_LEVELS, _CHANGED_SHARE = 24, 0.02
_FAST = 0.2  # of a face's size, between two searches
_ESTABLISHED_AFTER, _LOST_HEAD_STAYS, _LOST_HEAD_ROAMS = SECOND // 2, 10 * SECOND, 1.8


class Findings(NamedTuple):
    faces: list[Detection]
    lost_heads: list[Box]
    doubt: float  # from 0 to 1: how near something came to being masked, and was not


@dataclass
class _Head:
    box: Box
    first: int
    last: int


def search_still(yunet: Yunet, image: Pixels) -> Findings:
    """A still has no neighbours in time, so it gets every scale and every way up."""
    scale, found = min(_scale_to(_STILL_PIXELS, image), 2), []
    while True:
        pixels = scale**2 * image.shape[0] * image.shape[1]
        found += yunet.detect(image, scale, _DOUBT_FROM)
        for turns in (1, 2, 3) if pixels <= _FINE_PIXELS else ():
            found += yunet.detect(image, scale, _TURNED_FROM, turns)
        if pixels <= _COARSE_PIXELS:
            return _findings(found, [])
        scale /= 2


class VideoSearch:
    """Searches ten times a second, and at once when the picture changes or a face moves fast."""

    def __init__(self, yunet: Yunet) -> None:
        self._yunet = yunet
        self._due = {"quick": -1, "fine": -1, "turned": -1}
        self._unsearched = 0
        self._thumbnail: Pixels | None = None
        self._turns = 0  # The way up in which faces were last found.
        self._heads: list[_Head] = []
        self._lost: list[Box] = []

    def search(self, stamp: int, image: Pixels) -> Findings:
        thumbnail = cv2.resize(image, (48, 27), interpolation=cv2.INTER_NEAREST)
        changed = 1.0
        if self._thumbnail is not None:
            changed = (cv2.absdiff(thumbnail, self._thumbnail) > _CHANGED_LEVELS).mean()
        self._unsearched += 1
        overdue = self._unsearched > _MOST_FRAMES_UNSEARCHED or changed > _CHANGED_SHARE
        if stamp < self._due["quick"] and not overdue:
            return Findings([], self._lost, 0)
        self._due["quick"], self._thumbnail, self._unsearched = stamp + _QUICK_EVERY, thumbnail, 0
        known = [head.box for head in self._heads]
        found = _weighed(self._look(stamp, image, cut=changed > 0.5), image, known)
        self._follow(stamp, [one for one in found if one.score >= MASK_FROM])
        return _findings(found, self._lost)

    def _look(self, stamp: int, image: Pixels, *, cut: bool) -> list[Detection]:
        quick = min(_scale_to(_QUICK_PIXELS, image), 2)
        scales = [quick]
        if stamp >= self._due["fine"] or cut:
            self._due["fine"] = stamp + _FINE_EVERY
            fine = min(_scale_to(_FINE_PIXELS, image), 1)
            scales += [quick / 3, *([fine] if fine > 1.25 * quick else ())]
        found = [
            one for s in scales for one in self._yunet.detect(image, s, _DOUBT_FROM, self._turns)
        ]
        unsure = all(one.score < SURE_FROM for one in found)
        if cut or stamp >= self._due["turned"] + (0 if unsure else 3 * _TURNED_EVERY):
            # A camera may be mounted any way up, and say nothing of it.
            self._due["turned"] = stamp + _TURNED_EVERY
            ways = [self._yunet.detect(image, quick, _TURNED_FROM, turns) for turns in range(4)]
            found += [one for way in ways for one in way]
            weights = [sum(one.score**4 for one in way if one.score >= SURE_FROM) for way in ways]
            weights[0] = 1.1 * weights[0] + 0.01
            self._turns = weights.index(max(weights))
        return found

    def _follow(self, stamp: int, faces: list[Detection]) -> None:
        for face in sorted(faces, key=lambda one: one.score):
            same = [head for head in self._heads if head.box.is_like(face.box)]
            for head in same:
                if (
                    head.last < stamp
                    and math.dist(head.box.centre, face.box.centre) > _FAST * head.box.size
                ):
                    self._due["quick"] = stamp
                self._heads.remove(head)
            if same or face.score >= SURE_FROM:
                first = min((head.first for head in same), default=stamp)
                self._heads.append(_Head(face.box, first, stamp))
        self._heads = [head for head in self._heads if stamp - head.last <= _LOST_HEAD_STAYS]
        self._lost = [
            head.box.grown(_LOST_HEAD_ROAMS)
            for head in self._heads
            if head.last < stamp and head.last - head.first >= _ESTABLISHED_AFTER
        ]


def _weighed(found: list[Detection], image: Pixels, heads: list[Box]) -> list[Detection]:
    """A large face is plain to see; a large, faint find where no head was is a headrest."""
    return [
        one._replace(score=one.score * MASK_FROM / _LARGE_FROM)
        if one.score < _LARGE_FROM
        and one.box.size > _LARGE * max(image.shape)
        and not any(head.is_like(one.box) for head in heads)
        else one
        for one in found
    ]


def _scale_to(pixels: float, image: Pixels) -> float:
    return math.sqrt(pixels / (image.shape[0] * image.shape[1]))


def _findings(found: list[Detection], lost: list[Box]) -> Findings:
    sure = [one.box for one in found if one.score >= SURE_FROM]
    # A faint, wide box around a clear face is that face's head and shoulders.
    faces = [
        one
        for one in found
        if one.score >= _TURNED_FROM
        or (one.score >= MASK_FROM and not any(one.box.grown(0.9).encloses(box) for box in sure))
    ]
    doubts = (
        one.score / MASK_FROM
        for one in found
        if one.score < MASK_FROM and not any(one.box.overlap(face.box) > 0.5 for face in faces)
    )
    return Findings(faces, lost, max(doubts, default=0))
