import shutil
from types import SimpleNamespace

import pytest

from cabin_monitor.core.samples import Alert, CabinState, Kind, Level, SeatState, Status, Vitals
from cabin_monitor.core.stamps import SECOND
from cabin_monitor.graph import topics
from cabin_monitor.graph.rig import Rig, load_rig
from cabin_monitor.graph.table import recorded_topics
from cabin_monitor.replay.bag_reader import Bag
from cabin_monitor.replay.contents import describe
from cabin_monitor.replay.recorder import Recorder
from cabin_monitor.replay.simulated import START
from cabin_monitor.replay.sources import bag_source
from drives import DEMO_BAG, kinds_in, replayed, summary_in

STRAP = topics.vitals("driver")


def recorder_for(folder, rig=None, **settings):
    content = (rig or Rig(wearables=["driver"])).model_dump() | {
        "recorder": {"folder": folder, "min_free_mb": 1, **settings}
    }
    rig = Rig.model_validate(content)
    return Recorder.of_masked_drives(rig)


def beat(recorder, first, last, alert_at=None):
    for second in range(first, last):
        now = START + second * SECOND
        alerts = (Alert(now, "driver", Kind.SLEEP, Level.CRITICAL, "eyes", now, ""),) * (
            second == alert_at
        )
        recorder.add(now, STRAP, Vitals(now, "driver", 70))
        recorder.add(
            now, topics.STATE, CabinState(now, (SeatState("driver", Status.NORMAL, "", alerts),))
        )


def seconds_in(path):
    return [(message.recorded - START) // SECOND for message in Bag(path).messages([STRAP])]


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"raw_folder": "drives/raw"}, "outside folder"),
        ({"raw_folder": "raw", "around_alerts_s": 30}, "whole drives"),
        ({"raw_folder": "raw"}, "needs a camera"),
    ],
)
def test_a_raw_folder_that_would_not_do_as_meant_is_refused(settings, complaint):
    with pytest.raises(ValueError, match=complaint):
        recorder_for("drives", **settings)


def test_a_drive_split_by_size_replays_whole_and_each_part_alone(demo_results, tmp_path):
    rig = load_rig("simulator")
    recorder = recorder_for(tmp_path / "drives", rig, split_mb=0.3)
    for topic, sample in bag_source(
        Bag(demo_results / "drive.mcap"), recorded_topics(rig)
    ).stream():
        recorder.add(sample.stamp, topic, sample)
    recorder.close()
    (drive,) = (tmp_path / "drives").iterdir()
    assert len(parts := sorted(drive.iterdir())) > 2
    assert kinds_in(replayed(tmp_path / "whole", recording=drive)) == kinds_in(demo_results)
    assert summary_in(replayed(tmp_path / "part", recording=parts[1]))["duration_s"] > 1


@pytest.mark.parametrize("cut_bytes", [0, 40])
def test_after_a_power_cut_all_but_the_last_second_or_two_can_be_read(tmp_path, cut_bytes):
    recorder = recorder_for(tmp_path / "drives")
    beat(recorder, 0, 20)
    (part,) = (tmp_path / "drives").glob("*/*.mcap")
    on_disk = part.read_bytes()
    recorder.close()
    part.write_bytes(on_disk[: len(on_disk) - cut_bytes])
    assert seconds_in(part.parent)[:18] == list(range(18))
    assert "cut short" in summary_in(replayed(tmp_path / "out", recording=part.parent))["notes"][0]


def test_anybodys_truncated_mcap_is_salvaged_and_says_so(tmp_path):
    (tmp_path / "cut.mcap").write_bytes(DEMO_BAG.read_bytes()[: DEMO_BAG.stat().st_size // 2])
    contents = describe(tmp_path / "cut.mcap")
    assert 600 < contents["messages"] < describe(DEMO_BAG)["messages"]
    assert f"first {contents['messages']} messages" in contents["damage"]


def test_only_the_minute_around_an_alert_is_kept(tmp_path):
    recorder = recorder_for(tmp_path, around_alerts_s=30)
    beat(recorder, 0, 300, alert_at=100)
    (part,) = tmp_path.glob("*/*.mcap")
    assert seconds_in(part) == list(range(70, 131))


def test_a_full_disk_stops_the_recording_until_there_is_room(tmp_path, monkeypatch):
    recorder = recorder_for(tmp_path)
    beat(recorder, 0, 5)
    with monkeypatch.context() as full:
        full.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
        beat(recorder, 5, 10)
        assert "not recording" in recorder.problem
    beat(recorder, 10, 15)
    recorder.close()
    assert (recorder.problem, seconds_in(*tmp_path.iterdir())) == ("", [*range(5), *range(10, 15)])


def test_a_clock_that_jumps_back_starts_a_new_drive_and_overwrites_nothing(tmp_path):
    recorder = recorder_for(tmp_path)
    beat(recorder, 0, 10)
    beat(recorder, 0, 5)
    recorder.close()
    assert [len(seconds_in(drive)) for drive in sorted(tmp_path.iterdir())] == [10, 5]
