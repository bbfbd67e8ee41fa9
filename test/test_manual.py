"""The manual's commands, settings and links."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import cv2
import pytest
import typer

from cabin_monitor.cli.main import app
from cabin_monitor.core.settings import Settings
from cabin_monitor.graph.rig import Rig
from cabin_monitor.replay.simulated import simulated_samples, write_bag
from cabin_monitor.simulation.script import Script
from drives import AHEAD, dashcam, write_rr, write_video

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "rosbags/README.md"]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def commands(page):
    lines = (line for block in blocks(page, "sh") for line in block.splitlines())
    return [line for line in lines if re.match(r"(\.venv/bin/)?cabin-monitor ", line)]


@pytest.mark.parametrize("line", [line for page in PAGES for line in commands(page)])
def test_every_command_takes_its_arguments(line):
    command, words = typer.main.get_command(app), shlex.split(line, comments=True)[1:]
    while hasattr(command, "commands"):
        command = command.commands[words.pop(0)]
    assert command.make_context("", words).args == []


@pytest.mark.parametrize("name", ["replay", "evaluate", "privacy"])
def test_a_new_user_types_the_page_line_by_line(name, tmp_path, request):
    awake, asleep = dashcam(), dashcam(AHEAD._replace(eyes_open=0))
    write_video(tmp_path / "cabin.mp4", (1, awake), (4, asleep))
    write_rr(tmp_path / "rr.csv", (30, 70))
    write_bag(tmp_path / "my_bag.mcap", simulated_samples(Script(2, []), 0))
    (tmp_path / "photos").mkdir()
    cv2.imwrite(str(tmp_path / "photos/anna.jpg"), awake)
    (tmp_path / "my_rig.yaml").symlink_to(ROOT / "config/rigs/simulator.yaml")
    (tmp_path / "strict.yaml").write_text(blocks(ROOT / "docs/alerts.md", "yaml")[0])
    (tmp_path / "events.csv").write_text(blocks(ROOT / "docs/evaluate.md", "csv")[0])
    if name == "replay":
        can = request.getfixturevalue("data") / "can"
        (tmp_path / "bus.log.gz").symlink_to(can / "rav4/rav4_60s.log.gz")
        (tmp_path / "toyota.dbc").symlink_to(can / "dbc/toyota_new_mc_pt_generated.dbc")
    variables = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    for line in commands(ROOT / f"docs/{name}.md"):
        result = subprocess.run(
            ["sh", "-c", line],
            cwd=tmp_path,
            env=variables,
            capture_output=True,
            text=True,
            check=False,
        )
        assert result.returncode == 0, (line, result.stdout, result.stderr)
        if key := re.search(r"age1\w+", result.stdout):
            variables["KEY"] = key[0]


def test_the_rigs_page_names_every_key():
    schema, page = Rig.model_json_schema(), (ROOT / "docs/rig.md").read_text()
    policies = {kind.__name__ for kind in Settings.__subclasses__() if "policy" in kind.__module__}
    sections = [schema, *(one for name, one in schema["$defs"].items() if name not in policies)]
    keys = {key for section in sections for key in section.get("properties", ())}
    assert [key for key in sorted(keys) if not re.search(rf"[`.]{key}[`.]", page)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if heading:
            titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", one).replace(" ", "-") for one in titles]
