import re
from pathlib import Path

import pytest

from cabin_monitor import api
from drives import alerts_in, write_rr


def test_the_manuals_example_runs_as_written(tmp_path, monkeypatch, capsys):
    write_rr(tmp_path / "rr.csv", (30, 60), (30, 150))
    code = re.findall(
        r"```python\n(.*?)```",
        (Path(__file__).parents[1] / "docs" / "python.md").read_text(),
        re.DOTALL,
    )
    monkeypatch.chdir(tmp_path)
    exec("\n".join(code), {"__name__": "__main__"})
    assert capsys.readouterr().out.splitlines() == ["driver pulse_high 42.0", "60.0", "150.0"]


def test_a_recording_gives_the_commands_alerts_and_a_row_per_face(demo_results):
    drive = api.replay(demo_results / "drive.mcap", keep=["/cabin/cameras/cabin/observation"])
    assert [(a["kind"], a["start_s"]) for a in drive.alerts] == [
        (a["kind"], float(a["start_s"])) for a in alerts_in(demo_results)
    ]
    assert len({row["seat"] for row in drive.table("/cabin/cameras/cabin/observation")}) == 4
    with pytest.raises(api.InputError, match="no topic /cabin/state was kept"):
        drive.table("/cabin/state")
