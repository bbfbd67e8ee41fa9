import resource
import struct
import zlib
from fractions import Fraction

import av
import can
import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.jpeg import decompress
from cabin_monitor.core.samples import VehicleState, Vitals
from cabin_monitor.core.settings import read_yaml
from cabin_monitor.core.stamps import SECOND
from cabin_monitor.graph import topics
from cabin_monitor.replay.anonymize.run import anonymize
from cabin_monitor.replay.codec import Codec
from cabin_monitor.replay.contents import describe
from cabin_monitor.replay.labels import Labels
from cabin_monitor.sensors.dbc import load_messages
from cabin_monitor.sensors.wearables import read_export
from drives import (
    AHEAD,
    alerts_in,
    cabin_monitor,
    dashcam,
    kinds_in,
    recorded,
    replayed,
    summary_in,
    write_rr,
)

NODDING = [dashcam() + n % 2 for n in range(15)] + [
    dashcam(AHEAD._replace(eyes_open=0)) + n % 2 for n in range(20)
]
START_S = 1_700_000_000


def time_at(store, number):
    return store.types["builtin_interfaces/msg/Time"](START_S + number // 10, number % 10 * 10**8)


def test_a_ros_1_bag_replays_and_anonymizes(tmp_path):
    store, kind = get_typestore(Stores.ROS1_NOETIC), "sensor_msgs/msg/CompressedImage"
    with rosbag1.Writer(tmp_path / "old.bag") as writer:
        connection = writer.add_connection("/cam/compressed", kind, typestore=store)
        for number, image in enumerate(NODDING):
            header = store.types["std_msgs/msg/Header"](number, time_at(store, number), "cam")
            message = store.types[kind](header, "jpeg", cv2.imencode(".jpg", image)[1])
            writer.write(
                connection, START_S * SECOND + number * 10**8, store.serialize_ros1(message, kind)
            )
    assert kinds_in(replayed(tmp_path / "out", recording=tmp_path / "old.bag")) == [
        ("driver", "microsleep")
    ]
    anonymize(tmp_path / "old.bag", tmp_path / "safe.mcap")
    assert (
        describe(tmp_path / "safe.mcap")["messages"]
        == describe(tmp_path / "old.bag")["messages"]
        == 35
    )


@pytest.mark.parametrize(
    "kind",
    [
        "sensor_msgs/msg/CompressedImage",
        "foxglove_msgs/msg/CompressedVideo",
        "ffmpeg_image_transport_msgs/msg/FFMPEGPacket",
    ],
)
def test_an_h264_topic_replays(tmp_path, kind):
    store, encoder = Codec().store, av.CodecContext.create("libx264", "w")
    encoder.height, encoder.width, encoder.pix_fmt, encoder.time_base = (
        360,
        640,
        "yuv420p",
        Fraction(1, 10),
    )
    encoder.options = {"tune": "zerolatency", "crf": "12"}
    with rosbag2.Writer(tmp_path / "bag", version=8) as writer:
        connection = writer.add_connection("/cam", kind, typestore=store)
        for number, image in enumerate(NODDING):
            (packet,) = encoder.encode(av.VideoFrame.from_ndarray(image, format="bgr24"))
            data, header = (
                np.frombuffer(bytes(packet), np.uint8),
                store.types["std_msgs/msg/Header"](time_at(store, number), ""),
            )
            fields = {
                "Image": (header, "h264", data),
                "Video": (header.stamp, "", data, "h264"),
                "acket": (header, 640, 360, "libx264", 0, 0, False, data),
            }
            writer.write(
                connection,
                START_S * SECOND + number * 10**8,
                store.serialize_cdr(store.types[kind](*fields[kind[-5:]]), kind),
            )
    out = replayed(tmp_path / "out", recording=tmp_path / "bag")
    assert summary_in(out)["cameras"]["cabin"]["frames"] == 35
    assert ("driver", "microsleep") in kinds_in(out)


def test_every_real_bag_replays_and_says_that_nothing_was_watched(tmp_path, data):
    for folder in (path for path in (data / "rosbag2").iterdir() if path.is_dir()):
        assert (
            "nothing was watched"
            in summary_in(replayed(tmp_path / folder.name, recording=folder))["notes"][0]
        )


@pytest.mark.parametrize(
    ("name", "signal", "count", "bpm"),
    [
        ("empatica_e4/1635148245_A00204.zip", "rr_ms", 2258, 62),
        ("polar_sensor_logger/Polar_Sense_HR.txt", "heart_rate_bpm", 548, 52),
        ("polar_sensor_logger/Polar_Sense_PPI.txt", "rr_ms", 442, 52),
        ("polar_sensor_logger/Polar_Sense_PPG.txt", "pulse_wave", 28_143, 52),
        ("polar_sensor_logger", "rr_ms", 442, 52),
        ("polar_hrm/exercise_rri.hrm", "rr_ms", 4117, 102),
        ("polar_hrm/noisy_rri.hrm", "rr_ms", 3581, 93),
        ("garmin_fit/garmin-fenix-5-run-nogps.fit", "rr_ms", 113, 103),
        ("garmin_fit/garmin-edge-820-bike-nogps.fit", "rr_ms", 126, 116),
        ("garmin_fit/event_timestamp.fit", "rr_ms", 11_280, 143),
    ],
)
def test_a_real_wearables_export_is_counted_and_replays(tmp_path, data, name, signal, count, bpm):
    found = describe(path := data / "wearable_exports" / name)
    assert (found["signals"][signal]["messages"], round(found["median_bpm"])) == (count, bpm)
    assert (
        summary_in(replayed(tmp_path / "out", vitals={"driver": path}))["seats"]["driver"][
            "coverage"
        ]["pulse"]
        > 0.8
    )


def test_every_real_can_log_replays_with_a_dbc_of_its_own(tmp_path, data):
    for path in (
        path for path in (data / "can" / "formats").iterdir() if "LICENSE" not in path.name
    ):
        frames = [m for m in can.LogReader(path) if m.data and not m.is_error_frame]
        assert describe(path)["messages"] >= len(frames)
        frames = [
            m for m in frames if m.is_extended_id or m.arbitration_id < 0x800
        ]  # Some are made up.
        if frames:
            frame_id = frames[0].arbitration_id | frames[0].is_extended_id << 31
            (tmp_path / "a.dbc").write_text(
                f'BO_ {frame_id} M: 1 X\n SG_ S : 0|8@1+ (1,0) [0|0] "" X\n'
            )
            (tmp_path / "car.yaml").write_text(
                "dbc: a.dbc\nspeed: {message: M, signals: [S], unit: m/s}"
            )
            out = replayed(
                tmp_path / path.name,
                can=path,
                vehicle=tmp_path / "car.yaml",
                can_channel=str(frames[0].channel),
            )
            assert recorded(out, topics.VEHICLE, VehicleState)[0].speed_mps == frames[0].data[0]


def test_a_flawed_dbc_serves_its_sound_messages_and_names_the_line_of_the_others(data):
    refused = data / "can" / "dbc" / "refused"
    assert (
        load_messages(refused / "toyota_new_mc_pt_generated.dbc", ["WHEEL_SPEEDS"])[
            "WHEEL_SPEEDS"
        ].frame_id
        == 0xAA
    )
    for path in (refused / "vw_golf_mk4.dbc", refused / "toyota_2017_ref_pt.dbc"):
        lines = path.read_text("cp1252").splitlines()
        names = [line.split()[2].rstrip(":") for line in lines if line.startswith("BO_ ")]
        sound = [name for name in names[:12] if name != "Slave_1"]
        assert len(load_messages(path, sound[:2])) == 2
        with pytest.raises(InputError, match=r"line \d+: ") as refusal:
            load_messages(path, names)
        assert lines[int(str(refusal.value).split("line ")[1].split(":")[0]) - 1].startswith("BO_")


def test_a_file_on_another_clock_takes_an_offset(tmp_path):
    files = {
        "driver": write_rr(tmp_path / "a.csv", (90, 70)),
        "rear_left": write_rr(tmp_path / "b.csv", (30, 150)),
    }
    out = replayed(tmp_path / "out", vitals=files, offsets_s={files["rear_left"]: 40})
    assert recorded(out, topics.vitals("rear_left"), Vitals)[0].stamp == 40.4 * SECOND
    with pytest.raises(
        InputError, match=r"\(400.0 to 430.0 s\) does not overlap .* \(0 to 90.0 s\)"
    ):
        replayed(tmp_path / "far", vitals=files, offsets_s={files["rear_left"]: 400})


def test_a_seats_name_stays_text_in_the_report_and_the_csv(tmp_path):
    out = replayed(
        tmp_path / "out",
        vitals=dict.fromkeys(["<script>", "=1+1"], write_rr(tmp_path / "a.csv", (20, 150))),
    )
    assert [alert["seat"] for alert in alerts_in(out)] == ["<script>", "'=1+1"]
    assert "<script>" not in (out / "report.html").read_text()


def png_header(side):
    chunk = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    return (
        b"\x89PNG\r\n\x1a\n"
        + struct.pack(">I", 13)
        + chunk
        + struct.pack(">I", zlib.crc32(chunk))
        + b"\0\0\0\0IDAT"
    )


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [9000, 30_000])
def test_a_huge_image_is_refused_from_its_header(side):
    with pytest.raises(InputError, match="over 64,000,000 pixels"):
        decompress(png_header(side))


@pytest.mark.parametrize(
    "text",
    [
        "seats: " + "[" * 5000 + "]" * 5000,
        "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40)),
    ],
    ids=["deep", "aliases of aliases"],
)
def test_a_yaml_bomb_is_refused_under_a_memory_cap(tmp_path, text):
    (tmp_path / "rig.yaml").write_text(text)
    cap = (1 << 30,) * 2
    result = cabin_monitor(
        "doctor",
        "--rig",
        tmp_path / "rig.yaml",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, cap),
    )
    assert "nested over 32 deep, or has over 100,000 values" in result.stderr


SAMPLES = {
    "a.csv": b"time_s,hr,rr_ms,contact\n0,60,1000,1\n1,61,980,0\n",
    "b.hrm": b"[Params]\nDate=20080125\nStartTime=08:57:29.0\nInterval=238\n[HRData]\n800\n810\n",
    "l.csv": b"seat,start,end,label,person\ndriver,0,0:01:05,normal,Ann\n",
    "r.yaml": b"seats: &s [driver]\nwearables: *s\n",
    "d.dbc": b'BO_ 256 M: 2 X\n SG_ S : 0|16@1+ (0.01,0) [0|0] "" X\n',
}
READERS = {
    "a.csv": lambda path: read_export(path, "driver"),
    "b.hrm": lambda path: read_export(path, "driver"),
    "l.csv": lambda path: Labels(path, [path]),
    "r.yaml": read_yaml,
    "d.dbc": lambda path: load_messages(path, ["M"]),
}
EDITS = st.lists(
    st.tuples(
        st.integers(0, 80),
        st.integers(0, 4),
        st.binary(max_size=3) | st.sampled_from([b"1e999", b"-", b'"', b"\n", b"9" * 30]),
    ),
    max_size=4,
)


@pytest.mark.parametrize("name", SAMPLES)
@given(edits=EDITS)
def test_a_mangled_file_is_read_or_refused_and_never_crashes_its_reader(
    tmp_path_factory, name, edits
):
    content = SAMPLES[name]
    for place, length, insert in edits:
        content = content[:place] + insert + content[place + length :]
    (path := tmp_path_factory.getbasetemp() / name).write_bytes(content)
    try:
        assert READERS[name](path) is not None
    except InputError as error:
        assert name in str(error)  # noqa: PT017
