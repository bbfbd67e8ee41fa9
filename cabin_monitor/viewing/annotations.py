"""Writes what each seat is doing onto an image that is already masked."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import cv2

from cabin_monitor.core.geometry import Box
from cabin_monitor.core.jpeg import decompress
from cabin_monitor.core.pixels import Pixels
from cabin_monitor.core.samples import (
    CabinState,
    CameraHealth,
    CameraObservation,
    FaceObservation,
    MaskedImage,
    Sample,
    SeatState,
    Status,
)
from cabin_monitor.core.stage import Stage
from cabin_monitor.core.stamps import SECOND
from cabin_monitor.viewing.colours import STATUS_COLOURS

_LEAST_STEP = SECOND // 12
_FACE_HOLDS, _STATE_HOLDS = SECOND // 2, 3 * SECOND


def draw_label(pixels: Pixels, box: Box, lines: Sequence[str], status: Status) -> None:
    """Outlines a box, given in fractions of the image, and writes inside its top."""
    height, width = pixels.shape[:2]
    left, top, right, bottom = (round(edge) for edge in box.scaled(width, height))
    colour, scale = STATUS_COLOURS[status][::-1], max(width / 1800, 0.33)
    cv2.rectangle(pixels, (left, top), (right, bottom), colour, max(width // 500, 1))
    for row, line in enumerate(lines, start=1):
        origin = max(left, 0) + 3, max(top, 0) + round(row * 32 * scale)
        cv2.putText(pixels, line, origin, cv2.FONT_HERSHEY_SIMPLEX, scale, colour, 1, cv2.LINE_AA)


def face_box(face: FaceObservation) -> Box | None:
    if face.face_x is None or face.face_y is None or not face.face_width or not face.face_height:
        return None
    return Box.around(face.face_x, face.face_y, face.face_width, face.face_height)


class AnnotationStage(Stage):
    def __init__(self, camera: str) -> None:
        self._camera = camera
        self._faces: dict[str, tuple[int, FaceObservation]] = {}
        self._states: dict[str, tuple[int, SeatState]] = {}
        self._health = CameraHealth.OK
        self._drawn: int | None = None

    def receive(
        self, source: str, sample: MaskedImage | CameraObservation | CabinState
    ) -> Iterable[Sample]:
        if isinstance(sample, CabinState):
            self._states = {state.seat: (sample.stamp, state) for state in sample.seats}
        elif isinstance(sample, CameraObservation):
            self._health = sample.health
            self._faces.update((face.seat, (sample.stamp, face)) for face in sample.faces)
        elif self._drawn is None or sample.stamp - self._drawn >= _LEAST_STEP:
            self._drawn = sample.stamp
            pixels = decompress(sample.data)
            if pixels is not None:
                self._draw(pixels, sample.stamp)
                return (replace(sample, data=cv2.imencode(".jpg", pixels)[1].tobytes()),)
        return ()

    def _draw(self, pixels: Pixels, now: int) -> None:
        if self._health is not CameraHealth.OK:
            draw_label(pixels, Box(0, 0, 1, 1), [f"{self._camera}: {self._health}"], Status.UNKNOWN)
            return
        for seat, (stamp, face) in self._faces.items():
            if now - stamp <= _FACE_HOLDS and (box := face_box(face)):
                heard, state = self._states.get(seat, (0, None))
                if state is None or now - heard > _STATE_HOLDS:
                    state = SeatState(seat, Status.UNKNOWN, "", ())
                kinds = [alert.kind for alert in state.alerts if alert.is_about_occupant]
                lines = [seat, f"eyes {face.eyes}", f"gaze {face.gaze}", *kinds]
                draw_label(pixels, box.grown(1.4), lines, state.status)
