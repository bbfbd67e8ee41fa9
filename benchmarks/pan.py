"""Time to detection under one pan camera: the risk schedule beside round robin, in simulation.

The real schedule, drive, frame gating and alert rules run; what a face shows is scripted.
"""

import random
from collections.abc import Callable, Iterator, Mapping
from statistics import mean, quantiles

from cabin_monitor.core.samples import (
    DRIVER,
    Alert,
    CameraHealth,
    CameraObservation,
    Eyes,
    FaceObservation,
    Gaze,
    Kind,
    PanState,
    Sample,
    Visibility,
)
from cabin_monitor.core.stamps import SECOND, nanoseconds, seconds
from cabin_monitor.graph import topics
from cabin_monitor.graph.rig import Rig
from cabin_monitor.graph.table import stages
from cabin_monitor.replay.lockstep import Lockstep
from cabin_monitor.vision.panning import Panning, PanOptics

ANGLES = {DRIVER: -35, "rear_left": -16, "rear_middle": 0, "rear_right": 16, "front_passenger": 35}
TRIALS = 100


def pan_rig(angles: Mapping[str, float], **pan: object) -> Rig:
    seats = {seat: {"pan_deg": angle} for seat, angle in angles.items()}
    camera = {"topic": "/camera", "seats": seats, "pan": {"backend": "simulator", **pan}}
    return Rig.model_validate({"cameras": {"cabin": camera}})


def face_of(
    seat: str, *, there: bool = True, closed: bool = False, yawn_s: float = 0
) -> FaceObservation:
    if not there:
        return FaceObservation(seat, Visibility.UNSEEN, unobservable_cause="no face seen yet")
    return FaceObservation(
        seat, Visibility.TRACKED, Gaze.ROAD, Eyes.CLOSED if closed else Eyes.OPEN, yawn_s=yawn_s
    )


def drive(
    rig: Rig, shows: Callable[[str, float], FaceObservation], duration_s: float
) -> Iterator[Sample]:
    """Everything that the graph puts out, with a camera at 15 Hz."""
    angles, pan = rig.cameras["cabin"].pan_angles, rig.cameras["cabin"].pan
    table = stages(rig)
    graph = Lockstep(
        [(table[n], table[n].runner()) for n in ("pan_cabin", "servo_cabin", "alerts")], 0
    )
    optics = PanOptics(pan.tolerance_deg, nanoseconds(pan.settle_s), pan.view_deg, None)
    panning = Panning(optics, angles.values())
    for stamp in range(SECOND // 15, nanoseconds(duration_s), SECOND // 15):
        for _, sample in graph.advance(stamp):
            if isinstance(sample, PanState):
                panning.add(sample)
            yield sample
        health, angle, stop = panning.aim(stamp)
        seats = [seat for seat in angles if angles[seat] == stop and health is CameraHealth.OK]
        faces = tuple(shows(seat, seconds(stamp)) for seat in seats)
        observation = CameraObservation(stamp, "cabin", health, faces, angle)
        yield from (
            sample for _, sample in graph.deliver([(topics.observation("cabin"), observation)])
        )


def time_to_detection(schedule: str, occupants: int, seed: int, *, early_signs: bool) -> float:
    """From the driver falling asleep to the first alert on it.

    The early signs are 30 s in which the eyes close for 0.8 s about every 3 s.
    """
    rng = random.Random(seed)
    onset_s, phase = rng.uniform(60, 120), rng.uniform(0, 3)
    seated = list(ANGLES)[:occupants]

    def shows(seat: str, time_s: float) -> FaceObservation:
        drooping = early_signs and time_s > onset_s - 30 and (time_s + phase) % 3.1 < 0.8
        blinking = (time_s + phase) % 4.3 < 0.15
        closed = seat == DRIVER and (
            time_s >= onset_s or drooping or (blinking and not early_signs)
        )
        return face_of(seat, there=seat in seated, closed=closed)

    for sample in drive(pan_rig(ANGLES, schedule=schedule), shows, onset_s + 60):
        if (
            isinstance(sample, Alert)
            and sample.kind is Kind.MICROSLEEP
            and sample.start >= onset_s * SECOND
        ):
            return seconds(sample.start) - onset_s
    return 60


def main() -> None:
    for occupants in (5, 2):
        for early_signs in (True, False):
            for schedule in ("risk", "round_robin"):
                times = [
                    time_to_detection(schedule, occupants, n, early_signs=early_signs)
                    for n in range(TRIALS)
                ]
                print(
                    f"{occupants} occupants, early signs {early_signs}, {schedule}:",
                    f"mean {mean(times):.1f} s,",
                    f"95th percentile {quantiles(times, n=20)[-1]:.1f} s, missed {times.count(60)}",
                )


if __name__ == "__main__":
    main()
