"""Rendered faces, through the real models."""

import numpy as np
import pytest

from cabin_monitor.core.samples import Frame
from cabin_monitor.core.stamps import SECOND
from cabin_monitor.graph.rig import Rig
from cabin_monitor.graph.table import stages
from cabin_monitor.simulation.heads import Expression
from cabin_monitor.vision import mesh
from drives import AHEAD, SOMEONE, dashcam

ASLEEP = AHEAD._replace(eyes_open=0)
PASSENGER = Expression(yaw_deg=-20)


class Camera:
    def __init__(self, driver_side="left", **camera):
        rig = Rig(
            driver_side=driver_side,
            cameras={"cabin": {"topic": "/camera", "frozen_after_s": None, **camera}},
        )
        self._stage = stages(rig)["face_cabin"].build()
        self.observations = []

    def sees(self, image, seconds=0.3):
        for _ in range(round(seconds * 10)):
            frame = Frame(len(self.observations) * SECOND // 10, image)
            observation, *_ = self._stage.receive("/camera", frame)
            self.observations.append(observation)
        return self

    def seat(self, name="driver"):
        return next(face for face in self.observations[-1].faces if face.seat == name)

    @property
    def tracked(self):
        return {face.seat for face in self.observations[-1].faces if face.visibility == "tracked"}


def test_the_first_frame_seats_everybody_and_reads_the_driver():
    camera = Camera().sees(dashcam(passenger=PASSENGER, rear=Expression()), 0.1)
    assert camera.tracked == {"driver", "front_passenger", "rear_middle"}
    assert (camera.seat().gaze, camera.seat().eyes) == ("road", "open")


@pytest.mark.parametrize("rig", [{"driver_side": "right"}, {"mirrored": True}])
def test_the_driver_is_on_the_other_side_in_a_mirror_or_a_right_hand_drive_car(rig):
    camera = Camera(**rig).sees(dashcam(ASLEEP, PASSENGER)[:, ::-1].copy())
    assert (camera.seat().eyes, camera.seat("front_passenger").eyes) == ("closed", "open")


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize(
    ("head", "zone"),
    [({"yaw_deg": 68}, "left"), ({"yaw_deg": -40}, "right"), ({"pitch_deg": -48}, "down")],
)
def test_gaze_zones_are_the_drivers_own_left_and_right(head, zone, mirrored):
    flip = -1 if mirrored else 1
    camera = Camera(mirrored=mirrored).sees(dashcam()[:, ::flip].copy(), 15)
    assert camera.sees(dashcam(AHEAD._replace(**head))[:, ::flip].copy()).seat().gaze == zone


def test_a_rear_passenger_does_not_become_the_driver_whose_face_is_lost():
    camera = Camera().sees(dashcam(rear=Expression())).sees(dashcam(None, rear=ASLEEP), 2)
    assert camera.seat().visibility == "lost"
    assert camera.sees(dashcam(rear=ASLEEP), 0.1).seat().eyes == "open"


def test_a_driver_asleep_from_the_start_does_not_become_the_baseline():
    camera = Camera().sees(dashcam(ASLEEP), 40)
    assert (camera.seat().eyes, camera.seat().perclos) == ("closed", 1)


def test_a_driver_looking_away_from_the_start_does_not_become_the_baseline():
    camera = Camera().sees(dashcam(AHEAD._replace(yaw_deg=-40)), 40)
    assert (camera.seat().gaze, camera.seat().calibration) == ("right", 0)
    assert camera.sees(dashcam()).seat().gaze == "road"


def test_a_persons_own_posture_and_narrow_eyes_are_learned():
    posture = dashcam(Expression(yaw_deg=-3, pitch_deg=8, eyes_open=0.55))
    camera = Camera().sees(posture)
    assert camera.seat().head_yaw_deg < -12
    assert camera.seat().eye_openness < 0.9
    face = camera.sees(posture, 35).seat()
    assert (face.head_yaw_deg, face.head_pitch_deg) == pytest.approx((0, 0), abs=3)
    assert face.eye_openness == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("light", [1, 0.2])
@pytest.mark.parametrize("glasses", [False, True])
def test_eyes_are_read_through_clear_glasses_and_in_a_dim_cabin(glasses, light):
    camera, looks = Camera(), SOMEONE._replace(glasses=glasses)
    for expression, eyes in ((AHEAD, "open"), (ASLEEP, "closed")):
        image = (dashcam(expression, looks=looks) * light).astype(np.uint8)
        assert camera.sees(image).seat().eyes == eyes


@pytest.mark.parametrize("change", [{"sunglasses": True}, {"yaw_deg": 85}])
def test_sunglasses_and_a_profile_are_unobservable(change):
    face = Camera().sees(dashcam()).sees(dashcam(AHEAD._replace(**change))).seat()
    assert face.eyes == "unobservable"
    assert face.unobservable_cause


def test_a_covered_lens_is_a_camera_fault_not_a_lost_face():
    noise = np.random.default_rng(0).integers(0, 12, (360, 640, 3), np.uint8)
    last = Camera().sees(dashcam()).sees(noise).observations[-1]
    assert (last.health, last.faces) == ("dark", ())


def test_a_model_that_raises_is_reported_and_the_next_frame_works(monkeypatch):
    camera = Camera().sees(dashcam())
    with monkeypatch.context() as broken:
        broken.setattr(mesh.MeshFitter, "fit", lambda *_: 1 / 0)
        assert camera.sees(dashcam()).observations[-1].health == "failed"
    assert camera.sees(dashcam()).seat().eyes == "open"


def test_blinks_and_perclos_follow_the_lids():
    camera = Camera()
    for _ in range(5):
        camera.sees(dashcam(ASLEEP), 0.2).sees(dashcam(), 1.8)
    blinks = [seen.faces[0].blink_s for seen in camera.observations if seen.faces[0].blink_s]
    assert blinks == pytest.approx([0.2] * 5)
    assert camera.seat().perclos == pytest.approx(0.1, abs=0.02)
    assert camera.seat().blinks_per_minute == pytest.approx(30, abs=1)


def test_a_yawn_is_timed_and_talking_is_none():
    camera = Camera()
    for opening in (0.1, 0.3, 0.2, 0.35) * 4:
        assert not camera.sees(dashcam(AHEAD._replace(mouth_open=opening)), 0.2).seat().yawn_s
    camera.sees(dashcam(), 1).sees(dashcam(AHEAD._replace(mouth_open=1)), 3)
    assert camera.seat().yawn_s == pytest.approx(2.9)
    assert camera.sees(dashcam(), 0.5).seat().yawn_s == 0


def test_a_camera_frozen_on_a_blink_is_a_fault_before_it_is_a_microsleep():
    camera = Camera(frozen_after_s=0.8).sees(dashcam()).sees(dashcam(ASLEEP), 3)
    assert [seen.health for seen in camera.observations[3:]] == ["ok"] * 8 + ["frozen"] * 22
    assert camera.sees(dashcam()).seat().eyes == "open"


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_camera_mounted_on_its_side_is_turned_upright(degrees):
    image = np.ascontiguousarray(np.rot90(dashcam(ASLEEP), degrees // 90))
    assert Camera(rotation_deg=degrees).sees(image).seat().eyes == "closed"


def test_a_face_that_fades_with_the_light_is_unlit_and_one_that_leaves_a_dark_seat_is_lost():
    tunnel = np.random.default_rng(0).integers(0, 6, (360, 640, 3), np.uint8)
    tunnel[:60, :200] = 200  # A lamp outside keeps the frame itself usable.
    face = Camera().sees(dashcam()).sees(tunnel, 1).seat()
    assert (face.visibility, face.eyes, face.gaze) == ("unlit", "unobservable", "unknown")
    slumped = dashcam(None)
    slumped[60:240, 380:560] = 5
    assert Camera().sees(dashcam()).sees(slumped, 1).seat().visibility == "lost"
