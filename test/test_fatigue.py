import json
import threading
import wave
from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from rosbags.rosbag2 import Writer

from cabin_monitor.core.device import Link
from cabin_monitor.core.geometry import Box
from cabin_monitor.core.samples import (
    Alert,
    CameraHealth,
    CameraObservation,
    Estimate,
    Eyes,
    FaceObservation,
    Gaze,
    VehicleState,
    Visibility,
)
from cabin_monitor.core.stamps import SECOND
from cabin_monitor.estimators.fatigue.blinks import BlinkFinder
from cabin_monitor.estimators.fatigue.pitch import pitch_hz
from cabin_monitor.estimators.fatigue.signs import SignsStage
from cabin_monitor.graph import topics
from cabin_monitor.graph.rig import Rig
from cabin_monitor.graph.table import stages
from cabin_monitor.replay.bag_reader import Bag
from cabin_monitor.replay.codec import Codec
from cabin_monitor.replay.scheduler import Scheduler
from cabin_monitor.sensors.audio import Microphone, read_sound
from cabin_monitor.sensors.settings import AudioSettings
from cabin_monitor.training import scoring
from cabin_monitor.training.examples import Request
from cabin_monitor.training.fatigue import command
from cabin_monitor.training.fatigue.model import FatigueModel, FatigueRecipe
from cabin_monitor.training.fatigue.tensor_fusion import LowRankFusion
from cabin_monitor.training.models import Job
from cabin_monitor.vision.embedding import thermal_cut
from drives import AHEAD, dashcam, recorded, replayed
from signals import planted, write_labels

RATE = 15


def blinking(*stretches):
    """Each stretch is (seconds, how long a blink lasts); there is one about every 3 s."""
    random, stamp = np.random.default_rng(0), 0
    for seconds, blink_s in stretches:
        end = stamp + seconds * SECOND
        while stamp < end:
            shut = max(round(blink_s * RATE * random.uniform(0.7, 1.3)), 1)
            for openness in [
                *random.uniform(0.9, 1.1, random.integers(30, 55)),
                0.6,
                *[random.uniform(0, 0.2)] * shut,
                0.6,
            ]:
                eyes = Eyes.CLOSED if openness < 0.35 else Eyes.OPEN
                face = FaceObservation(
                    "driver", Visibility.TRACKED, Gaze.ROAD, eyes, eye_openness=openness, yawn_s=0.0
                )
                yield CameraObservation(
                    stamp := stamp + SECOND // RATE, "cabin", CameraHealth.OK, (face,)
                )


def drive(observations, kmh=90):
    vehicle = {"profile": {"speed": {"message": "M", "signals": ["S"], "unit": "m/s"}}}
    table = stages(Rig.model_validate({"cameras": {"cabin": {"topic": "/c"}}, "vehicle": vehicle}))
    stream = (
        pair
        for one in observations
        for pair in (
            (topics.VEHICLE, VehicleState(one.stamp, kmh / 3.6)),
            (topics.observation("cabin"), one),
        )
    )
    outputs = [
        sample for _, sample in Scheduler([table["fatigue"], table["alerts"]]).run(stream, 0)
    ]
    alerts = {one.start / SECOND: one for one in outputs if isinstance(one, Alert)}
    return [one for one in outputs if isinstance(one, Estimate)], alerts


def test_a_driver_whose_blinks_grow_long_is_warned_of_fatigue():
    estimates, alerts = drive(blinking((200, 0.12), (200, 0.55)))
    assert [estimates[n].label for n in (0, 30, -1)] == ["unknown", "alert", "high"]
    ((start_s, alert),) = alerts.items()
    assert (alert.kind, 260 < start_s < 380) == ("fatigue", True)  # Signs span 3 min.
    assert "eyes closed" in alert.cause


def test_fatigue_raises_nothing_in_slow_traffic():
    assert drive(blinking((100, 0.12), (200, 0.55)), kmh=30)[1] == {}


def test_the_blink_model_is_silent_until_it_has_an_alert_baseline():
    estimates, alerts = drive(blinking((700, 0.12)))
    speaks = [
        one.stamp / SECOND
        for one in estimates
        if any(c.modality == "blink pattern" for c in one.contributions)
    ]
    assert 600 < speaks[0] < 620
    assert alerts == {}


def test_nods_count_and_glances_down_do_not():
    def level_after(eyes):
        stage = SignsStage(600)
        for number, seen in enumerate(blinking((150, 0.1))):
            place = number % (30 * RATE)
            dip = {"head_pitch_deg": -25.0 if 3 < place < RATE else 0.0} | (
                {"eyes": eyes} if place < 8 else {}
            )
            stage.receive("", replace(seen, faces=(replace(seen.faces[0], **dip),)))
        return stage.tick(seen.stamp)[0].label

    assert (level_after(Eyes.OPEN), level_after(Eyes.CLOSED)) == ("alert", "high")


def test_a_blink_is_measured_as_the_data_set_defines_it():
    finder = BlinkFinder()
    trace = [1.0] * 46 + [0.6, 0.2, 0.4, 0.7, 0.9]
    *_, blink = (finder.update(n * SECOND // 25, value) for n, value in enumerate(trace))
    assert blink == pytest.approx((1 / 2, (1 - 2 * 0.2 + 0.9) / 2, 5 / 25, 0.7 / (3 / 25)))


def voice(hertz, seconds=1, rate=16_000):
    time_s = np.arange(round(seconds * rate)) / rate
    return sum(0.2 / n * np.sin(2 * np.pi * n * hertz * time_s) for n in (1, 2, 3))


@pytest.mark.parametrize("hertz", [70, 123.4, 220, 430])
@pytest.mark.parametrize("rate", [8000, 44_100])
def test_the_pitch_of_a_known_tone_is_within_two_percent(hertz, rate):
    noise = np.random.default_rng(0).normal(0, 0.01, rate)
    assert pitch_hz(voice(hertz, 1, rate) + noise, rate) == pytest.approx(hertz, rel=0.02)


def test_silence_and_road_noise_have_no_pitch():
    assert np.isnan(
        pitch_hz(np.r_[np.zeros(8000), np.random.default_rng(0).normal(0, 0.1, 8000)], 16_000)
    ).all()


def test_a_stereo_file_and_a_microphone_give_the_same_kind_of_sound(tmp_path):
    with wave.open(str(tmp_path / "a.wav"), "wb") as file:
        file.setparams((2, 2, 44_100, 0, "NONE", ""))
        file.writeframes((voice(200, 1, 44_100).repeat(2) * 32767).astype("<i2").tobytes())
    heard, stopping = [], threading.Event()
    link = Link(lambda sound: heard.append(sound) or stopping.set(), lambda: 7, stopping)
    Microphone(AudioSettings(device="sine=200", driver="lavfi")).serve(link)
    for sound in (next(read_sound(tmp_path / "a.wav", 16_000)), heard[0]):
        assert np.nanmedian(
            pitch_hz(np.frombuffer(sound.data, "<i2") / 32768, 16_000)
        ) == pytest.approx(200, rel=0.01)


def test_the_low_rank_form_equals_the_full_product():
    low_rank, embeddings = (
        LowRankFusion([5, 4, 3], 6, 3),
        [torch.randn(7, size) for size in (5, 4, 3)],
    )
    assert torch.allclose(low_rank(embeddings), low_rank.expanded()(embeddings), atol=1e-4)


def parity(count, seed):
    """The label is the product of three signs, so any one or two of them say nothing."""
    windows, random = planted(count, seed, classes=2), np.random.default_rng(seed)
    signs = random.choice([-1, 1], (count, 3, 1))
    values = (signs + random.normal(0, 0.5, (count, 3, 8))).astype(np.float32)
    return replace(windows, values=values, label=(signs.prod(axis=(1, 2)) > 0).astype(int))


@pytest.mark.parametrize(
    ("fusion", "kept", "learns"),
    [
        ("low_rank", [1, 1, 1], True),
        ("pooled", [1, 1, 1], True),
        ("linear", [1, 1, 1], False),
        ("low_rank", [1, 0, 0], False),
    ],
)
def test_only_tensor_fusion_learns_a_planted_three_way_interaction(fusion, kept, learns):
    known, unseen = (parity(600, seed).keeping(np.array(kept, bool)) for seed in (1, 2))
    model = FatigueModel.fit(known, Job(), FatigueRecipe(fusion=fusion, steps=250))
    score = scoring.accuracy(unseen.label, model.logits(unseen))
    assert score > 0.95 if learns else score < 0.6


def test_a_real_thermal_face_keeps_its_contrast_in_sixteen_bits(data):
    face = cv2.imread(str(next((data / "thermal_issai" / "tfw").iterdir())), cv2.IMREAD_GRAYSCALE)
    whole = Box(0, 0, 1, 1)
    radiometric = thermal_cut(face.astype(np.uint16) + 30_000, whole, 224)
    assert np.ptp(radiometric) > 250
    assert np.abs(radiometric.astype(int) - thermal_cut(face, whole, 224)).max() <= 1


def write_session(path, seed):
    """Forty seconds fresh, then forty with heavy lids, a cooler face and a lower voice."""
    store, random = Codec().store, np.random.default_rng(seed)
    kinds = {
        "/face/compressed": "sensor_msgs/msg/CompressedImage",
        "/heat": "sensor_msgs/msg/Image",
        "/sound": "audio_common_msgs/msg/AudioData",
    }
    faces = [cv2.imencode(".jpg", dashcam(AHEAD._replace(eyes_open=lids)))[1] for lids in (1, 0)]
    with Writer(path, version=8) as writer:
        connections = [
            writer.add_connection(topic, kind, typestore=store) for topic, kind in kinds.items()
        ]
        for second in range(80):
            tired, stamp = second >= 40, (1_800_000_000 + second) * SECOND
            header = store.types["std_msgs/msg/Header"](
                store.types["builtin_interfaces/msg/Time"](stamp // SECOND, 0), ""
            )
            heat = (30_000 + random.integers(0, 9, (24, 32))).astype("<u2")
            heat[6 : 12 if tired else 20, 10:22] += 300
            sound = (voice((110 if tired else 170) + seed) * 32767).astype("<i2").view(np.uint8)
            fields = (
                (header, "jpeg", faces[tired]),
                (header, 24, 32, "mono16", 0, 64, heat.view(np.uint8).ravel()),
                (sound,),
            )
            for connection, values in zip(connections, fields, strict=True):
                writer.write(
                    connection,
                    stamp,
                    store.serialize_cdr(
                        store.types[connection.msgtype](*values), connection.msgtype
                    ),
                )
    return path


def test_a_fatigue_bundle_is_trained_on_three_modalities_and_records_none_of_them(tmp_path):
    rig = {
        "cameras": {"cabin": {"topic": "/face/compressed", "frozen_after_s": None}},
        "thermal": {"topic": "/heat"},
        "audio": {"topic": "/sound"},
    }
    (tmp_path / "rig.yaml").write_text(json.dumps(rig))
    *drives, new = (write_session(tmp_path / f"d{n}", n) for n in range(3))
    rows = [f"d{n},driver,{row},p{n}" for n in range(2) for row in ("0,40,1", "40,80,High")]
    settings = {"network": "ftfn1", "backbone": "mobilenetv3_small", "steps": 150}
    request = Request(
        drives,
        write_labels(tmp_path / "l.csv", rows),
        tmp_path / "b",
        str(tmp_path / "rig.yaml"),
        12,
        settings,
    )
    card = command.train(request, lambda *_: None)
    assert (card.classes, card.inputs.modalities) == (
        ("alert", "high"),
        ["video", "thermal", "voice"],
    )
    assert card.scores["mean_levels_off"] < 0.5
    assert card.needs() == "video, or thermal, or voice"

    out = replayed(
        tmp_path / "out", recording=new, rig=tmp_path / "rig.yaml", bundles=[tmp_path / "b"]
    )
    labels = [one.label for one in recorded(out, topics.FATIGUE, Estimate)]
    assert (labels[0], labels[5], labels[-1]) == ("unknown", "alert", "high")
    assert not {"/heat", "/sound"} & set(Bag(out / "drive.mcap").types)
    again = replayed(tmp_path / "again", recording=out / "drive.mcap")
    assert (again / "alerts.csv").read_text() == (out / "alerts.csv").read_text()
    assert "fatigue" in (out / "alerts.csv").read_text()
