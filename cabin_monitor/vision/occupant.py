"""Turns one person's readings into observations."""

import math

from cabin_monitor.core.geometry import Box
from cabin_monitor.core.samples import Eyes, FaceObservation, Head, Visibility
from cabin_monitor.core.stamps import SECOND, nanoseconds, seconds
from cabin_monitor.vision.calibration import Calibration
from cabin_monitor.vision.eyelids import Eyelids
from cabin_monitor.vision.iris_model import SecondOpinion
from cabin_monitor.vision.mesh import Mesh
from cabin_monitor.vision.reading import Reading
from cabin_monitor.vision.settings import FaceSettings
from cabin_monitor.vision.yawns import Yawns

_LONGEST_STEP = SECOND * 3 // 4
_EYEBALL_RADIUS = 0.43  # in eye widths


class Occupant:
    def __init__(
        self, seat: str, forward: tuple[float, float], settings: FaceSettings, *, mirrored: bool
    ) -> None:
        self._seat = seat
        # Facing the camera, a person's left is the image's right.
        self._to_their_left = -1 if mirrored else 1
        self._calibration = Calibration(*forward, settings)
        self._eyelids = Eyelids(settings.closed_below)
        self._yawns = Yawns(settings.yawn_above)
        self.opinion = SecondOpinion(nanoseconds(settings.still_s))
        self._stamp: int | None = None

    def observe(self, stamp: int, reading: Reading, face: Box) -> FaceObservation:
        calibration, pose, gap = self._calibration, reading.pose, reading.eye_gap
        step = self._step(stamp)
        lids = self._eyelids.update(stamp, step, None if gap is None else calibration.openness(gap))
        iris = reading.iris if lids.eyes is Eyes.OPEN else None
        if lids.eyes is not Eyes.CLOSED:
            calibration.learn(pose.yaw, pose.pitch, gap, iris, seconds(step))
        head_yaw = (pose.yaw - calibration.yaw.value) * self._to_their_left
        head_pitch = pose.pitch - calibration.pitch.value
        gaze_yaw = head_yaw
        if iris is not None:
            turn = math.atan((iris - calibration.iris.value) / _EYEBALL_RADIUS)
            gaze_yaw += math.degrees(turn) * self._to_their_left
        return FaceObservation(
            self._seat,
            Visibility.TRACKED,
            gaze=calibration.zone(gaze_yaw, head_pitch),
            eyes=lids.eyes,
            unobservable_cause=reading.unobservable_cause,
            head_yaw_deg=head_yaw,
            head_pitch_deg=head_pitch,
            head_roll_deg=pose.roll * self._to_their_left,
            gaze_yaw_deg=gaze_yaw,
            eye_openness=lids.openness,
            mouth_openness=reading.mouth_gap,
            perclos=lids.perclos,
            blinks_per_minute=lids.blinks_per_minute,
            blink_s=lids.blink_s,
            yawn_s=self._yawns.update(
                stamp,
                step,
                reading.mouth_gap,
                covered=reading.mouth_covered,
                eyes_closed=lids.eyes is Eyes.CLOSED,
            ),
            calibration=calibration.yaw.confidence,
            forward_yaw_deg=calibration.yaw.value,
            forward_pitch_deg=calibration.pitch.value,
            face_x=face.centre[0],
            face_y=face.centre[1],
            face_width=face.width,
            face_height=face.height,
        )

    def head(self, mesh: Mesh, reading: Reading) -> Head:
        """For a surrogate to follow. Its eyes are shut or open: their true shape would identify."""
        eyes = None
        if reading.eye_gap is not None:
            openness = self._calibration.openness(reading.eye_gap)
            eyes = 0.0 if self._eyelids.looks_closed(openness) else min(max(openness, 0.85), 1.1)
        expression = eyes, reading.iris or 0, reading.mouth_gap or 0
        return Head(self._seat, mesh.box, mesh.points, *mesh.pose, *expression)

    def lost(self, stamp: int, *, unlit: bool) -> FaceObservation:
        lids = self._eyelids.update(stamp, self._step(stamp), None)
        return FaceObservation(
            self._seat,
            Visibility.UNLIT if unlit else Visibility.LOST,
            unobservable_cause="too dark" if unlit else "face turned from the camera or hidden",
            perclos=lids.perclos,
            blinks_per_minute=lids.blinks_per_minute,
            calibration=self._calibration.yaw.confidence,
        )

    def _step(self, stamp: int) -> int:
        step = 0 if self._stamp is None else stamp - self._stamp
        self._stamp = stamp
        return step if step <= _LONGEST_STEP else 0
