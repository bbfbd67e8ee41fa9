import base64
import re

import numpy as np
import pytest

from cabin_monitor.core.geometry import Box
from cabin_monitor.core.samples import Frame, MaskedImage, ScannedFrame
from cabin_monitor.core.stamps import SECOND
from cabin_monitor.graph import topics
from cabin_monitor.privacy.anonymizer import Anonymizer, AnonymizerStage
from cabin_monitor.privacy.masks import MASK_COLOUR
from cabin_monitor.privacy.settings import MaskSettings
from cabin_monitor.replay.bag_reader import Bag
from drives import AHEAD, DEMO_BAG, dashcam, faces_in, pixels_of, recorded, replayed, write_video

FACE = Box(100, 60, 160, 120)
WHITE = np.full((240, 320, 3), 255, np.uint8)


def hidden(image, box):
    left, top, right, bottom = box
    return (
        np.abs(pixels_of(image.data)[top:bottom, left:right].astype(int) - MASK_COLOUR).max() < 12
    )


def masked(faces_per_frame, *, offline):
    stage = AnonymizerStage(
        "cabin", lambda frame: frame, Anonymizer(MaskSettings(), offline=offline), 80
    )
    frames = [
        ScannedFrame(n * SECOND // 10, WHITE, faces) for n, faces in enumerate(faces_per_frame)
    ]
    return [image for frame in frames for image in stage.receive("", frame)] + list(stage.finish(0))


def test_a_mask_is_held_through_misses_and_then_let_go():
    images = masked([(FACE,)] + [()] * 20, offline=False)
    assert [hidden(image, FACE) for image in images] == [True] * 16 + [False] * 5
    assert not hidden(images[0], (250, 0, 320, 240))


def test_offline_a_face_found_late_is_masked_before_and_no_frame_is_lost():
    images = masked([()] * 10 + [(FACE,)], offline=True)
    assert [hidden(image, FACE) for image in images] == [False] * 4 + [True] * 7


def test_a_frame_that_nobody_could_search_is_blanked():
    assert hidden(masked([None], offline=False)[0], (0, 0, 320, 240))


def test_nothing_that_a_replay_writes_shows_a_face(demo_results):
    original = Bag(DEMO_BAG)
    topic, _, data = next(original.messages(["/cabin/cameras/cabin/image_raw/compressed"]))
    assert len(faces_in(original.codec.decode(data, original.types[topic], Frame).pixels)) >= 4

    image_topics = Bag(demo_results / "drive.mcap").topics_of(
        "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
    )
    assert image_topics == [topics.masked("cabin"), topics.masked("driver")]
    jpegs = [
        image.data
        for topic in image_topics
        for image in recorded(demo_results, topic, MaskedImage)[::25]
    ]
    thumbnails = re.findall(r"base64,([^\"]+)", (demo_results / "report.html").read_text())
    assert len(thumbnails) >= 10
    assert not any(
        faces_in(pixels_of(jpeg)) for jpeg in [*jpegs, *map(base64.b64decode, thumbnails)]
    )


@pytest.mark.parametrize(
    ("scenes", "head"),
    [
        ([(1, dashcam()), (3, dashcam(AHEAD._replace(yaw_deg=140)))], (430, 90, 510, 210)),
        (
            [(1.5, dashcam(rear=AHEAD)), (3, dashcam(rear=AHEAD._replace(yaw_deg=160)))],
            (280, 40, 320, 100),
        ),
        ([(1, dashcam()[::-1])], (430, 150, 510, 270)),
    ],
    ids=["driver turned right round", "passenger turned away", "camera upside down"],
)
def test_a_head_that_no_model_finds_is_masked_all_the_same(tmp_path, scenes, head):
    out = replayed(tmp_path / "out", recording=write_video(tmp_path / "clip.mkv", *scenes))
    assert all(
        hidden(image, head) for image in recorded(out, topics.masked("cabin"), MaskedImage)[-10:]
    )


def test_somebody_whom_the_rig_does_not_mention_is_masked_too(tmp_path):
    (tmp_path / "rig.yaml").write_text(
        "cameras: {cabin: {topic: /camera, seats: {driver: {region: [0.6, 0.1, 0.9, 0.7]}}}}"
    )
    video = write_video(tmp_path / "clip.mkv", (0.5, dashcam(rear=AHEAD._replace(yaw_deg=120))))
    out = replayed(tmp_path / "out", recording=video, rig=tmp_path / "rig.yaml")
    for image in recorded(out, topics.masked("cabin"), MaskedImage):
        assert hidden(image, (280, 40, 320, 100))
        assert not hidden(image, (0, 310, 640, 360))
