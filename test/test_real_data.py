import json
import shutil

import numpy as np
import pytest

from cabin_monitor.replay.contents import describe
from drives import kinds_in, replayed, summary_in
from stills import Stills, obstructed_eye_states, yaw_errors


def test_head_yaw_is_within_eight_degrees_on_people_it_was_not_fitted_on(data):
    assert np.mean(yaw_errors(Stills(), data / "pointing04")["held-out persons"]) <= 8


def test_obstacles_before_open_eyes_do_not_close_them(data):
    states = obstructed_eye_states(Stills(), data / "pointing04")
    for obstacle in ("sunglasses", "glare", "a thirtieth of the light"):
        # Under glare, 3 of 150 with OpenCV 5 and 4 with OpenCV 4, which rounds differently.
        assert (
            states[obstacle]["closed"] + states[obstacle]["open"] <= 0.03 * states["none"].total()
        )
    assert states["a fifth of the light"]["open"] >= 0.85 * states["none"].total()


def test_a_real_driver_seen_from_the_side_is_watched_once_the_rig_says_where_forward_is(
    data, tmp_path
):
    out = replayed(tmp_path, recording=data / "intel_clips/driver_action_14s.mp4", rig="side_view")
    assert summary_in(out)["seats"]["driver"]["coverage"]["face"] > 0.95
    assert kinds_in(out) == []


def test_inspect_counts_every_message_of_real_bags(data, tmp_path):
    for name, expected in json.loads((data / "rosbag2/expected.json").read_text()).items():
        copy = shutil.copytree(data / "rosbag2" / name, tmp_path / name)
        assert describe(copy)["messages"] == expected["actual_message_count"]


@pytest.mark.parametrize(
    ("path", "messages"),
    [
        ("can/rav4/rav4_60s.log.gz", 135_468),
        ("can/formats/issue_1256.asc", 1457),
        ("can/formats/issue_1905.blf", 22),
    ],
)
def test_inspect_counts_every_frame_of_real_can_logs(data, path, messages):
    assert describe(data / path)["messages"] == messages
