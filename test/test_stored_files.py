"""What users stored under an earlier release. These files are never made again."""

import shutil
from pathlib import Path

import numpy as np
import pyrage

from cabin_monitor import api
from cabin_monitor.privacy.reidentify import Query, reidentify
from cabin_monitor.privacy.vault import Vault
from drives import write_rr

FORMATS = Path(__file__).with_name("formats")
NO_SECRET = "AGE-SECRET-KEY-1" + "GFPYYSJZ" * 6 + "GFPQ4EGAEX"  # 32 times the byte 0x42


def test_an_escrow_record_of_format_1_still_names_its_person(tmp_path):
    vault = Vault(shutil.copytree(FORMATS / "escrow_1", tmp_path / "escrow"))
    anna = np.linspace(-0.1, 0.1, 128)[None]
    key, query = pyrage.x25519.Identity.from_str(NO_SECRET), Query(face=-anna[0])
    answer = reidentify(vault, key, query, {"anna": anna, "bert": anna + 0.1}, "")
    assert (answer.stay.seat, answer.match) == ("driver", "anna")


def test_a_bundle_of_format_1_still_sees_a_pulse_rise(tmp_path):
    beats = write_rr(tmp_path / "rr.csv", *[(2, 66), (2, 72)] * 60, *[(2, 92), (2, 94)] * 10)
    drive = api.replay(vitals={"driver": beats}, bundles=[FORMATS / "stress_1"])
    concerns = [row["concern"] for row in drive.table("/cabin/stress") if row["concern"]]
    assert concerns[-1] > concerns[-12]
