import random
from collections import Counter
from itertools import pairwise
from statistics import mean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from cabin_monitor.core.samples import CameraObservation, MaskedImage, PanHealth, PanState
from cabin_monitor.core.stamps import SECOND, seconds
from cabin_monitor.graph import topics
from cabin_monitor.graph.rig import CAR_SEATS
from cabin_monitor.sensors.pan.settings import PanSettings
from cabin_monitor.vision.panning import Panning, PanOptics
from drives import DEMO_BAG, alerts_in, kinds_in, pixels_of, recorded, replayed
from pan import ANGLES, drive, face_of, pan_rig, time_to_detection


def sightings(samples):
    times = {}
    for sample in samples:
        for face in sample.faces if isinstance(sample, CameraObservation) else ():
            times.setdefault(face.seat, []).append(seconds(sample.stamp))
    return times


@settings(max_examples=40)
@given(
    stops=st.lists(st.integers(-8, 8), min_size=2, max_size=5),
    speed=st.integers(40, 300),
    spare_s=st.floats(0, 8),
    schedule=st.sampled_from(["risk", "risk", "round_robin"]),
    seed=st.integers(0, 1000),
)
def test_no_occupied_seat_ever_misses_its_revisit_time(stops, speed, spare_s, schedule, seed):
    angles, rng = (
        {seat: 9 * stop for seat, stop in zip(CAR_SEATS, stops, strict=False)},
        random.Random(seed),
    )
    least_s = len(set(stops)) * (
        PanSettings(backend="simulator", speed_deg_s=speed).move_s(angles.values()) + 1
    )
    rig = pan_rig(
        angles,
        speed_deg_s=speed,
        revisit_s=least_s + spare_s,
        empty_revisit_s=rng.uniform(2, 30),
        schedule=schedule,
    )
    boards_s = {seat: rng.choice([0, 0, 20, 1000]) for seat in angles} | {"driver": 0}
    asleep_s = rng.uniform(0, 60)

    def shows(seat, time_s):
        return face_of(
            seat, there=time_s >= boards_s[seat], closed=asleep_s < time_s < asleep_s + 40
        )

    for seat, times in sightings(drive(rig, shows, 100)).items():
        seated = [time_s for time_s in times if time_s >= boards_s[seat]]
        assert all(
            later - earlier <= least_s + spare_s for earlier, later in pairwise([*seated, 100])
        )
        assert times[0] <= least_s + spare_s + 1


def test_empty_seats_get_a_rare_look_and_a_newcomer_is_found():
    def shows(seat, time_s):
        return face_of(seat, there=seat == "driver" or (seat == "rear_left" and time_s > 100))

    times = sightings(drive(pan_rig(ANGLES), shows, 240))
    assert len(times["driver"]) > 8 * len(times["rear_right"]) > 0
    assert min(time_s for time_s in times["rear_left"] if time_s > 100) < 100 + 70


def test_early_signs_bring_the_alert_sooner_than_round_robin_does():
    risk, plain = (
        mean(time_to_detection(schedule, 5, seed, early_signs=True) for seed in range(12))
        for schedule in ("risk", "round_robin")
    )
    assert risk < plain


def test_a_revisit_time_that_the_servo_cannot_keep_is_refused():
    with pytest.raises(ValidationError, match="more than revisit_s"):
        pan_rig(ANGLES, revisit_s=5)


def test_a_frame_is_judged_by_the_angle_at_its_capture_not_at_its_arrival():
    panning = Panning(PanOptics(3, SECOND // 10, 50, None), [0, 30])
    for tenth, angle in enumerate([0, 0, 0, 10, 20, 30, 30, 30]):
        panning.add(
            PanState(tenth * SECOND // 10, "cabin", angle, 30 if tenth > 2 else 0, PanHealth.OK)
        )
    aims = [panning.aim(tenth * SECOND // 10) for tenth in (2, 4, 5, 7, 12)]
    assert [(aim.health, aim.stop) for aim in aims] == [
        ("ok", 0),
        ("moving", None),
        ("moving", None),
        ("ok", 30),
        ("no_angle", None),
    ]


def test_a_virtual_pan_replays_offline_with_evidence_kept_to_its_seat(tmp_path, demo_results):
    out = replayed(tmp_path / "out", recording=DEMO_BAG, rig="simulator_pan")
    assert kinds_in(out) == kinds_in(demo_results)
    observations = recorded(out, topics.observation("cabin"), CameraObservation)
    eyes = Counter((f.seat, f.eyes) for seen in observations[50:195] for f in seen.faces)
    assert eyes["front_passenger", "closed"] > 0 == eyes["front_passenger", "open"]
    assert all(eyes[seat, "open"] > 3 * eyes[seat, "closed"] for seat in CAR_SEATS[2:])
    images = recorded(out, topics.masked("cabin"), MaskedImage)
    moving = [
        image for seen, image in zip(observations, images, strict=True) if seen.health == "moving"
    ]
    assert moving
    assert all(pixels_of(image.data).std(axis=(0, 1)).max() < 1 for image in moving)
    assert alerts_in(replayed(tmp_path / "again", recording=out / "drive.mcap")) == alerts_in(out)
