import time
from dataclasses import replace

import numpy as np
import pytest

from cabin_monitor.core.samples import Frame, ScannedFrame
from cabin_monitor.core.shedding import Governor, Shed
from cabin_monitor.core.stage import Stage
from cabin_monitor.core.stamps import SECOND
from cabin_monitor.graph.rig import Rig, load_rig
from cabin_monitor.graph.table import stages
from cabin_monitor.privacy.anonymizer import Anonymizer, AnonymizerStage
from cabin_monitor.privacy.settings import MaskSettings
from cabin_monitor.replay.codec import Codec
from cabin_monitor.vision.mesh import MeshFitter
from drives import AHEAD, dashcam, pixels_of


def strained(governor, from_s, for_s, wait_s):
    for frame in range(round(30 * for_s)):
        governor.waited(wait_s, from_s + frame / 30)
    return governor.level(from_s + for_s)


def test_a_hiccup_sheds_nothing_and_lasting_load_sheds_step_by_step_until_it_ends():
    governor = Governor()
    assert strained(governor, 0, 4 / 30, 0.5) is Shed.NOTHING
    assert strained(governor, 1, 5, 0.002) is Shed.NOTHING
    assert [strained(governor, 6 + n / 2, 0.5, 0.1) for n in range(4)] == [1, 2, 3, 3]
    assert [strained(governor, 8 + 6 * n, 6, 0.002) for n in range(3)] == [2, 1, 0]


class Counting(Stage):
    def __init__(self, frames):
        self._frames = frames

    def receive(self, source, sample):
        self._frames.append(sample)
        return ()


@pytest.mark.parametrize(
    ("for_s", "expected", "named"),
    [
        (0, [4, 4, 4], "ok"),
        (0.3, [4, 4, 1], "thinning hand views"),
        (0.9, [4, 1, 1], "hand views, passengers"),
    ],
)
def test_hand_views_give_way_first_then_passengers_and_never_the_driver(for_s, expected, named):
    pytest.importorskip("rclpy")
    from cabin_monitor.ros.graph_node import Surroundings
    from cabin_monitor.ros.runtime import ros_runtime
    from cabin_monitor.ros.stage_node import StageNode

    rig = load_rig("simulator").model_copy(update={"hands": load_rig("simulator_hands").hands})
    table, governor, codec = stages(rig), Governor(), Codec()
    seen = {name: [] for name in ("face_driver", "face_cabin", "hands_left", "anonymizer_driver")}
    with ros_runtime(rig) as runtime:
        around = Surroundings(rig, "", codec, set(), governor)
        for name, frames in seen.items():
            runtime.add(StageNode(replace(table[name], build=lambda f=frames: Counting(f)), around))
        strained(governor, time.monotonic() - for_s, for_s, 0.1)
        for node in runtime.nodes:
            for stamp in range(4):
                node.take(node.spec.inputs[0], lambda stamp=stamp: Frame(stamp, None))
            node.finish()
        (load,) = (one for one in runtime.nodes[0].health() if one.subject == "load")
    assert [len(frames) for frames in seen.values()] == [*expected, 0]  # Nobody wants the masks.
    assert load.message.endswith(named)
    assert seen["face_driver"][0].hurried == ("passengers" in named)


def watched(images, monkeypatch, *, hurried=False, **face):
    fits, fit = [], MeshFitter.fit
    monkeypatch.setattr(MeshFitter, "fit", lambda *given: fits.append(1) or fit(*given))
    rig = Rig.model_validate(
        {"cameras": {"c": {"topic": "/c", "frozen_after_s": None}}, "face": face}
    )
    stage = stages(rig)["face_c"].build()
    outputs = [
        stage.receive("", Frame(n * SECOND // 30, one, hurried)) for n, one in enumerate(images)
    ]
    return [face for observation, _ in outputs for face in observation.faces], len(fits)


def test_a_still_driver_costs_few_fits_and_their_blink_is_seen_in_the_same_frames(monkeypatch):
    images = [dashcam()] * 40 + [dashcam(AHEAD._replace(eyes_open=0))] * 5 + [dashcam()] * 15
    (thrifty, few), (full, many) = (watched(images, monkeypatch, still_s=s) for s in (0.2, 0))
    assert [face.eyes for face in thrifty] == [face.eyes for face in full]
    assert [face.eyes for face in full].count("closed") == 5
    assert few < many / 3


def test_in_a_hurry_one_camera_measures_its_driver_as_ever_and_its_passenger_twice_a_second(
    monkeypatch,
):
    faces, _ = watched([dashcam(passenger=AHEAD)] * 30, monkeypatch, hurried=True)
    seats = [face.seat for face in faces]
    assert (seats.count("driver"), seats.count("front_passenger")) == (30, 2)


def test_a_search_for_faces_that_fails_blanks_the_frame():
    stage = AnonymizerStage("c", lambda _: 1 / 0, Anonymizer(MaskSettings(), offline=False), 80)
    (image,) = stage.receive("", ScannedFrame(0, dashcam(), ()))
    assert np.ptp(pixels_of(image.data), axis=(0, 1)).max() < 4
