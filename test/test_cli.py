import json
import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.resources import shipped
from cabin_monitor.vision import models
from drives import DEMO_BAG, cabin_monitor, kinds_in, write_rr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("replay nowhere.mp4", "nowhere.mp4: no such file"),
        ("replay junk.mp4", "junk.mp4 is not a readable video"),
        ("replay junk.mcap", "junk.mcap is not a readable bag"),
        (
            "replay drive.mcap --rig dashcam",
            "has no topic /camera/image_raw/compressed; it has /cabin/",
        ),
        ("replay drive.mcap --rig typo.yaml", "unknown key 'driver_sied'"),
        ("replay drive.mcap", "several cameras"),
        ("replay --vitals rr.csv", "SEAT=FILE"),
        ("replay --can junk.log --vehicle rav4", "give --dbc"),
        ("replay --can junk.log --vehicle simulator", "cannot read CAN frame 1"),
        ("replay --driver-side middle", "middle"),
        ("replay", "nothing to replay"),
        ("run --rig dashcam --play drive.mcap", "has no topic"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing_behind(tmp_path, arguments, cause):
    for name in ("junk.mp4", "junk.mcap", "junk.log"):
        (tmp_path / name).write_text("not what it claims to be\n")
    (tmp_path / "typo.yaml").write_text("driver_sied: left")
    (tmp_path / "drive.mcap").symlink_to(DEMO_BAG)
    result = cabin_monitor(*arguments.split(), "--out", "out", cwd=tmp_path)
    (line,) = result.stderr.splitlines()
    assert cause in line
    assert result.returncode == 2
    assert not (tmp_path / "out").exists()


def test_earlier_results_are_never_overwritten(tmp_path):
    arguments = "replay", "--vitals", "driver=rr.csv", "--out", "out"
    write_rr(tmp_path / "rr.csv", (20, 150))
    assert cabin_monitor(*arguments, cwd=tmp_path).returncode == 0
    assert {path.name for path in (tmp_path / "out").iterdir()} == {
        "alerts.csv",
        "summary.json",
        "report.html",
        "drive.mcap",
    }
    write_rr(tmp_path / "rr.csv", (20, 70))
    assert "already holds alerts.csv" in cabin_monitor(*arguments, cwd=tmp_path).stderr
    assert kinds_in(tmp_path / "out") == [("driver", "pulse_high")]


def test_inspect_says_what_a_file_holds(tmp_path):
    strap = json.loads(
        cabin_monitor("inspect", write_rr(tmp_path / "rr.csv", (20, 60)), "--json").stdout
    )
    assert (strap["messages"], strap["median_bpm"]) == (20, 60)
    assert "/cabin/seats/rear_left/vitals" in cabin_monitor("inspect", DEMO_BAG).stdout


def test_a_damaged_model_is_never_used(tmp_path, monkeypatch):
    folder = shutil.copytree(models.ensure_models(), tmp_path / "models")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    assert models.ensure_models(folder) == folder
    (folder / models.MESH.file_name).write_bytes(b"tampered")
    with pytest.raises(InputError, match="cannot download the face models"):
        models.ensure_models(folder)


def test_a_built_wheel_replays_outside_the_checkout_without_ros(tmp_path):
    source = tmp_path / "source"
    shutil.copytree(
        shipped(""), source, ignore=shutil.ignore_patterns(".*", "build", "out", "*.egg-info")
    )
    subprocess.run(
        [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", tmp_path, source],
        check=True,
    )
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(site := tmp_path / "site")
    shutil.rmtree(source)
    (site / "rclpy.py").write_text("raise ImportError('no ROS here')")
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    bag = site / "cabin_monitor/share/rosbags/simulated.mcap"
    assert (
        cabin_monitor("replay", bag, "--rig", "simulator", "--out", "out", **options).returncode
        == 0
    )
    assert ("driver", "sleep") in kinds_in(tmp_path / "out")
    assert str(site) in (tmp_path / "out/report.html").read_text()
    assert "colcon build --base-paths" in cabin_monitor("demo", **options).stderr
