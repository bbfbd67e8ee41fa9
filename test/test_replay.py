import csv
from itertools import islice

import numpy as np
import pytest
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.samples import CabinWindow, DriveInfo, MaskedImage
from cabin_monitor.core.stamps import SECOND
from cabin_monitor.graph import topics
from cabin_monitor.replay import simulated
from cabin_monitor.replay.series import Series, Spans
from cabin_monitor.simulation.script import DEMO
from drives import (
    AHEAD,
    DEMO_BAG,
    alerts_in,
    dashcam,
    kinds_in,
    recorded,
    replayed,
    summary_in,
    write_rr,
    write_video,
)

ASLEEP = AHEAD._replace(eyes_open=0)
# (seat, kind, when): each scripted event's start plus the policy's delay.
SCRIPTED = [
    ("driver", "distraction", 13),
    ("driver", "microsleep", 18),
    ("driver", "yawn", 23),
    ("rear_left", "pulse_high", 23),
    ("driver", "microsleep", 28),
    ("rear_middle", "degraded", 29),
    ("driver", "sleep", 30),
    ("driver", "unresponsive", 33),
    ("rear_right", "pulse_low", 41),
    ("driver", "degraded", 44),
    ("driver", "distraction", 49.5),
    ("driver", "degraded", 58),
]


def assert_follows_the_script(folder):
    found = sorted((row["seat"], row["kind"], float(row["start_s"])) for row in alerts_in(folder))
    assert found == [
        (seat, kind, pytest.approx(when, abs=0.6)) for seat, kind, when in sorted(SCRIPTED)
    ]


def test_the_shipped_drive_raises_what_its_script_says_and_nothing_else(demo_results):
    assert_follows_the_script(demo_results)
    with DEMO_BAG.with_name("expected_alerts.csv").open() as file:
        expected = sorted((row["seat"], row["kind"], row["level"]) for row in csv.DictReader(file))
    assert (
        sorted((row["seat"], row["kind"], row["level"]) for row in alerts_in(demo_results))
        == expected
    )


def test_so_does_a_drive_with_other_people(tmp_path):
    simulated.write_bag(tmp_path / "other.mcap", simulated.simulated_samples(DEMO, seed=5))
    assert_follows_the_script(
        replayed(tmp_path / "out", recording=tmp_path / "other.mcap", rig="simulator")
    )


def test_a_seed_decides_the_drive():
    first, again, other = (
        list(islice(simulated.simulated_samples(DEMO, seed), 50)) for seed in (1, 1, 2)
    )
    assert first == again != other


def test_replay_gives_the_same_alerts_every_time(demo_results, tmp_path):
    assert alerts_in(replayed(tmp_path, recording=DEMO_BAG, rig="simulator")) == alerts_in(
        demo_results
    )


def test_the_masked_recording_is_a_whole_drive(demo_results, tmp_path, monkeypatch):
    monkeypatch.setenv("CABIN_MONITOR_MODELS", str(tmp_path / "no models"))
    again = replayed(tmp_path / "out", recording=demo_results / "drive.mcap")
    assert (again / "alerts.csv").read_bytes() == (demo_results / "alerts.csv").read_bytes()
    assert summary_in(again) == summary_in(demo_results)
    assert not (tmp_path / "no models").exists()
    assert len(recorded(again, topics.DRIVE, DriveInfo)[0].model_hashes) == 12


def test_a_new_policy_rescores_a_masked_recording(demo_results, tmp_path):
    (tmp_path / "policy.yaml").write_text("pulse: {high_bpm: 170}")
    out = replayed(
        tmp_path / "out", recording=demo_results / "drive.mcap", policy=tmp_path / "policy.yaml"
    )
    assert set(kinds_in(demo_results)) - set(kinds_in(out)) == {("rear_left", "pulse_high")}


def test_a_recording_of_format_1_still_opens(tmp_path, request):
    out = replayed(tmp_path, recording=request.path.with_name("formats") / "drive_1.mcap")
    driver = [(row["kind"], row["start_s"]) for row in alerts_in(out) if row["seat"] == "driver"]
    assert driver == [
        ("microsleep", "1.600"),
        ("degraded", "7.000"),
        ("degraded", "8.000"),
        ("pulse_high", "10.400"),
    ]


def test_windows_keep_coming_while_a_strap_is_silent(demo_results):
    window = recorded(demo_results, topics.WINDOWS, CabinWindow)[33]
    pulse = {seat.seat: m for seat in window.seats for m in seat.modalities if m.name == "pulse"}
    assert (pulse["rear_middle"].present, pulse["rear_middle"].age_s) == (False, 13)
    assert pulse["rear_left"].present


def test_a_video_needs_no_rig_and_the_report_says_what_was_assumed(tmp_path):
    nodding_off = dashcam(ASLEEP, passenger=ASLEEP._replace(yaw_deg=-20))
    video = write_video(tmp_path / "clip.mp4", (1, dashcam()), (4, nodding_off), (1, dashcam()))
    out = replayed(tmp_path / "out", recording=video)
    assert kinds_in(out) == [("driver", "microsleep"), ("driver", "sleep")]
    assert len(recorded(out, topics.masked("cabin"), MaskedImage)) == 60
    assert "left-hand-drive" in (out / "report.html").read_text()
    assert alerts_in(replayed(tmp_path / "again", recording=out / "drive.mcap")) == alerts_in(out)


def test_a_phone_video_is_turned_upright_first(tmp_path):
    video = write_video(tmp_path / "clip.mp4", (2, np.rot90(dashcam(ASLEEP), -1)), rotation=90)
    assert kinds_in(replayed(tmp_path / "out", recording=video)) == [("driver", "microsleep")]


def test_a_corrupt_frame_is_counted_and_the_drive_goes_on(tmp_path):
    video = write_video(tmp_path / "clip.mkv", (1, dashcam()), (2, dashcam(ASLEEP)))
    content = bytearray(video.read_bytes())
    second = content.index(b"\xff\xd8", content.index(b"\xff\xd9"))
    end = content.index(b"\xff\xd9", second)
    content[second:end] = bytes(end - second)
    video.write_bytes(content)
    out = replayed(tmp_path / "out", recording=video)
    assert summary_in(out)["cameras"]["cabin"] == {"frames": 30, "ok": 29, "corrupt": 1}
    assert kinds_in(out) == [("driver", "microsleep")]


@pytest.mark.parametrize("storage", [StoragePlugin.SQLITE3, StoragePlugin.MCAP])
@pytest.mark.parametrize(
    "stamp_of",
    [lambda t: t, lambda t: 0, lambda t: t % (100 * SECOND)],
    ids=["true", "zero", "since boot"],
)
def test_a_bag_of_raw_images_needs_no_rig_whatever_its_stamps(tmp_path, storage, stamp_of):
    store, name = get_typestore(Stores.ROS2_JAZZY), "sensor_msgs/msg/Image"
    with Writer(tmp_path / "bag", version=9, storage_plugin=storage) as bag:
        connection = bag.add_connection("/cam/image_raw", name, typestore=store)
        for frame in range(20):
            recorded_at = simulated.START + (10 + frame) * SECOND // 10
            time = store.types["builtin_interfaces/msg/Time"](
                *divmod(stamp_of(recorded_at), SECOND)
            )
            header = store.types["std_msgs/msg/Header"](time, "cam")
            image = store.types[name](
                header, 360, 640, "rgb8", 0, 1920, dashcam(ASLEEP)[..., ::-1].ravel() ^ frame % 2
            )
            bag.write(
                connection,
                recorded_at,
                b"\0\1\0\0junk" if frame == 18 else store.serialize_cdr(image, name),
            )
    out = replayed(tmp_path / "out", recording=tmp_path / "bag")
    assert [(row["kind"], row["start_s"]) for row in alerts_in(out)] == [("microsleep", "1.000")]
    assert summary_in(out)["cameras"]["cabin"]["corrupt"] == 1


def test_rr_intervals_alone_are_a_drive(tmp_path):
    out = replayed(
        tmp_path / "out",
        vitals={"driver": write_rr(tmp_path / "rr.csv", (30, 70), (30, 35), (30, 70))},
    )
    (alert,) = alerts_in(out)
    assert (alert["kind"], alert["level"]) == ("pulse_low", "warning")
    assert 40 < float(alert["start_s"]) < 47 < 60 < float(alert["end_s"]) < 70


def test_a_long_hole_in_a_recording_is_degraded(tmp_path):
    (tmp_path / "hr.csv").write_text("time_s,hr\n0,70\n1,70\n90000,70\n90001,70\n")
    (alert,) = alerts_in(replayed(tmp_path / "out", vitals={"driver": tmp_path / "hr.csv"}))
    assert (alert["kind"], alert["start_s"], alert["end_s"]) == ("degraded", "10.000", "90000.000")


def test_files_on_one_clock_keep_their_offset_and_those_of_other_days_are_refused(tmp_path):
    def strap(name, first):
        rows = "".join(f"{1_700_000_000 + first + second},150\n" for second in range(30))
        (tmp_path / name).write_text("time_s,hr\n" + rows)
        return tmp_path / name

    out = replayed(
        tmp_path / "out", vitals={"driver": strap("a.csv", 0), "rear_left": strap("b.csv", 7)}
    )
    assert [row["start_s"] for row in alerts_in(out)] == ["10.000", "17.000"]
    with pytest.raises(InputError, match=r"2023-11-14.*2023-11-15.*do not overlap"):
        replayed(
            tmp_path / "no",
            vitals={"driver": strap("a.csv", 0), "rear_left": strap("b.csv", 86400)},
        )


def test_seat_names_stay_text(tmp_path):
    rr = write_rr(tmp_path / "rr.csv", (20, 150))
    out = replayed(tmp_path / "out", vitals={"<script>alert(1)</script>": rr, "=1+1": rr})
    assert [seat for seat, _ in kinds_in(out)] == ["<script>alert(1)</script>", "'=1+1"]
    assert "<script" not in (out / "report.html").read_text()


def test_a_day_of_signals_takes_the_room_of_a_minute_and_keeps_its_extremes():
    series, spans = Series(), Spans(valid=SECOND)
    for second in range(86_400):
        series.add(second * SECOND, 200 if second == 5 else 70)
        spans.add(second * SECOND, holds=second % 4 == 0)
    assert len(series.ranges) <= 1200 >= len(spans.filled)
    assert series.ranges[0] == (70, 200)
    assert spans.total == 21_600 * SECOND


def test_the_report_needs_no_other_file_and_links_every_alert(demo_results):
    page = (demo_results / "report.html").read_text()
    assert "://" not in page
    for number in range(1, len(alerts_in(demo_results)) + 1):
        assert f'href="#alert-{number}"' in page
        assert f'id="alert-{number}"' in page
