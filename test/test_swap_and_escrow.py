import json
import shutil

import cv2
import numpy as np
import pytest

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.samples import CameraObservation, Frame, MaskedImage
from cabin_monitor.core.stamps import SECOND
from cabin_monitor.graph import topics
from cabin_monitor.graph.anonymizers import heads_in, identities_in
from cabin_monitor.graph.rig import Rig
from cabin_monitor.graph.specs import Mode
from cabin_monitor.graph.table import stages
from cabin_monitor.privacy import puppet
from cabin_monitor.privacy.reidentify import Query, reidentify
from cabin_monitor.privacy.settings import EscrowSettings, MaskSettings
from cabin_monitor.privacy.vault import Stay, Vault, read_private_key, write_private_key
from cabin_monitor.replay.anonymize.run import anonymize
from cabin_monitor.replay.anonymize.session import Options, Session
from cabin_monitor.replay.scheduler import Scheduler
from cabin_monitor.sensors.video import VideoFile
from drives import (
    AHEAD,
    cabin_monitor,
    dashcam,
    faces_in,
    kinds_in,
    pixels_of,
    recorded,
    replayed,
    write_video,
)

SWAP = MaskSettings(mode="swap", seed=3)


def swapped(image, masks=SWAP):
    return Session("", Options(masks), still=True).add(0, image)[0]


def test_a_swapped_driver_falls_asleep_and_looks_away_as_the_real_one_did(tmp_path):
    scenes = [
        (1.5, dashcam()),
        (1.6, dashcam(AHEAD._replace(eyes_open=0))),
        (1, dashcam(AHEAD._replace(yaw_deg=-20))),
    ]
    video = write_video(tmp_path / "in.mkv", *scenes)
    anonymize(video, tmp_path / "swapped.mkv", Options(SWAP))
    outs = [
        replayed(tmp_path / path.stem, recording=path) for path in (video, tmp_path / "swapped.mkv")
    ]
    assert kinds_in(outs[0]) == kinds_in(outs[1]) == [("driver", "microsleep")]
    real, surrogate = (
        [
            one.faces[0].head_yaw_deg
            for one in recorded(out, topics.observation("cabin"), CameraObservation)
        ]
        for out in outs
    )
    assert np.median(np.abs(np.subtract(real, surrogate))) < 5
    first, last = (
        identities_in(frame.pixels)[0]
        for frame in list(VideoFile(tmp_path / "swapped.mkv").frames())[2:15:12]
    )
    assert np.linalg.norm(first - last) < 0.2


def test_where_swapping_fails_the_mask_stays(monkeypatch):
    monkeypatch.setattr(puppet, "render", lambda *_: 1 / 0)
    assert not faces_in(swapped(dashcam()))


def photo(data, person, number):
    """An ORL face, where a dashcam sees the driver."""
    scene = np.full((360, 640, 3), 60, np.uint8)
    scene[300:] = 130
    face = cv2.imread(str(data / "orl_faces" / f"s{person}" / f"{number}.pgm"))
    scene[50:218, 400:538] = cv2.resize(face, (138, 168))
    return scene


@pytest.mark.parametrize("folder", [None, "sfhq_synthetic"])
@pytest.mark.parametrize("choice", ["random", "nearest"])
def test_a_swapped_face_is_a_face_and_not_the_persons(data, folder, choice):
    masks = MaskSettings(mode="swap", seed=1, choice=choice, surrogates=folder and data / folder)
    original = photo(data, 1, 1)
    (real,), (surrogate,) = identities_in(original), identities_in(swapped(original, masks))
    assert np.linalg.norm(real - surrogate) > 0.6
    assert heads_in(swapped(original, masks))[0].yaw_deg == pytest.approx(
        heads_in(original)[0].yaw_deg, abs=5
    )


def test_a_folder_with_no_usable_surrogate_is_refused(tmp_path):
    cv2.imwrite(str(tmp_path / "wall.png"), dashcam(None))
    with pytest.raises(InputError, match="no picture of one face"):
        swapped(dashcam(), MaskSettings(mode="swap", surrogates=tmp_path))


@pytest.fixture(scope="module")
def trip(tmp_path_factory, data):
    """The car's own stages. Person 1 drives for 6 s, then person 7; then the power is cut."""
    folder = tmp_path_factory.mktemp("trip")
    keys = [cabin_monitor("keygen", folder / name).stdout.strip() for name in ("a.key", "b.key")]
    rig = Rig.model_validate(
        {
            "cameras": {"cabin": {"topic": "/camera", "frozen_after_s": None}},
            "masks": {"mode": "swap", "seed": 2},
            "escrow": {"folder": folder / "escrow", "public_keys": keys},
        }
    )
    start, table = 1_800_000_000 * SECOND, stages(rig, Mode.LIVE)
    frames = [
        ("/camera", Frame(start + n * SECOND // 4, photo(data, 1 if n < 24 else 7, 1)))
        for n in range(56)
    ]
    stream = Scheduler([table["face_cabin"], table["anonymizer_cabin"]]).run(iter(frames), start)
    images = [sample for _, sample in stream if isinstance(sample, MaskedImage)]
    cv2.imwrite(str(folder / "incident.png"), pixels_of(images[-1].data))
    for person in (1, 4, 7):
        (folder / "people" / f"person {person}").mkdir(parents=True)
        cv2.imwrite(str(folder / "people" / f"person {person}" / "a.png"), photo(data, person, 3))
    return folder


def ask(trip, *words, key="a.key", people="people"):
    return cabin_monitor(
        "reidentify", trip / "escrow", "--key", trip / key, "--candidates", trip / people, *words
    )


def test_a_change_of_driver_starts_a_record_and_either_key_traces_each(trip):
    assert len(Vault(trip / "escrow").shelf().records) == 2
    by_face = ask(trip, "--face", trip / "incident.png", "--reason", "case 12")
    assert "match: person 7" in by_face.stdout
    by_time = ask(trip, "--seat", "driver", "--time", "2027-01-15 08:00:03", key="b.key")
    assert "match: person 1" in by_time.stdout
    log = [json.loads(line) for line in (trip / "escrow" / "access.log").read_text().splitlines()]
    assert [(one["action"], one["reason"]) for one in log][:2] == [
        ("search", "case 12"),
        ("open", "case 12"),
    ]
    assert (trip / "a.key").stat().st_mode & 0o077 == 0


def test_a_driver_who_is_no_candidate_is_no_match(trip):
    shutil.copytree(trip / "people" / "person 4", trip / "others" / "person 4")
    result = ask(trip, "--face", trip / "incident.png", people="others")
    assert (result.returncode, result.stdout.splitlines()[-1]) == (1, "no match")


@pytest.fixture
def sealed(tmp_path):
    vault, public = Vault(tmp_path / "escrow"), write_private_key(tmp_path / "key")
    for name, sealed_ns in (("old", 0), ("new", 2**62)):
        stay = Stay(id=name, source="cabin", seat=name, start_ns=0, end_ns=9, sealed_ns=sealed_ns)
        vault.seal(stay, np.full(128, 0.125), [np.ones(128)], [public])
    return vault, read_private_key(tmp_path / "key")


def test_a_wrong_key_is_named(sealed, tmp_path):
    write_private_key(tmp_path / "other")
    for query in (Query(record="new"), Query(face=np.ones(128))):
        with pytest.raises(InputError, match="sealed to another"):
            reidentify(sealed[0], read_private_key(tmp_path / "other"), query, {}, "")
    with pytest.raises(InputError, match="would lock its records"):
        write_private_key(tmp_path / "key")


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[: len(text) // 2],
        lambda text: text.replace('"end_ns": 9', '"end_ns": 99'),
        lambda text: text[:900] + text[900:940].swapcase() + text[940:],
    ],
    ids=["cut short", "times changed", "bits flipped"],
)
def test_a_damaged_record_is_named_and_the_others_still_open(sealed, damage):
    vault, key = sealed
    (path := vault.folder / "new.escrow").write_text(damage(path.read_text()))
    with pytest.raises(InputError, match=r"damaged.*new\.escrow|new\.escrow is damaged"):
        reidentify(vault, key, Query(record="new"), {}, "")
    assert (
        reidentify(vault, key, Query(record="old"), {"Ann": np.full((1, 128), 0.125)}, "").match
        == "Ann"
    )


def test_retention_and_erasure_need_no_key_and_are_logged(sealed):
    folder = sealed[0].folder
    assert "Erased 1" in cabin_monitor("escrow", "prune", folder, "--days", 30).stdout
    assert "new" in cabin_monitor("escrow", "list", folder).stdout
    assert cabin_monitor("escrow", "erase", folder).returncode == 2
    assert "Erased 1" in cabin_monitor("escrow", "erase", folder, "--record", "new").stdout
    assert [path.name for path in folder.iterdir()] == ["access.log"]
    assert (folder / "access.log").read_text().count('"erase"') == 2


def test_a_private_key_in_the_rig_is_refused_and_not_repeated(sealed, tmp_path):
    (tmp_path / "rig.yaml").write_text(f"escrow: {{folder: e, public_keys: [{sealed[1]}]}}")
    result = cabin_monitor("run", "--rig", tmp_path / "rig.yaml")
    assert "not a public key" in result.stderr
    assert "AGE-SECRET" not in result.stderr


def test_anonymize_says_so_when_escrow_cannot_be_written(tmp_path):
    cv2.imwrite(str(tmp_path / "in.png"), dashcam())
    escrow = EscrowSettings(
        folder=tmp_path / "in.png" / "e", public_keys=[write_private_key(tmp_path / "k")]
    )
    with pytest.raises(InputError, match="escrow is not being written"):
        anonymize(tmp_path / "in.png", tmp_path / "out.png", Options(escrow=escrow))
