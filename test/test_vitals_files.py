import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.pulse import pulse_bpm
from cabin_monitor.core.stamps import seconds
from cabin_monitor.sensors.wearables import read_export


def read_vitals(path, seat):
    return read_export(path, seat).packets


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "strap.csv").write_bytes(text.encode())
        return read_vitals(tmp_path / "strap.csv", "driver")

    return read


@pytest.mark.parametrize(
    "text",
    [
        "time_s,heart_rate_bpm\n0,60\n1.5,72.5\n",
        "\ufeffTime (s);Heart Rate [BPM]\r\n0;60\r\n1,5;72,5\r\n",
        "Pulse\nExported today, by the app\n\nTIME\tHR\tnote\n\n0\t60\tx\n\t\t\n1.5\t72.5\t\n",
        'sep=,\n"hr" , "time_ms",\n"72,5",1500,\n60,0,\n',
        "timestamp,bpm\n1700000000000,60\n1700000001000,n/a\n1700000001500,72.5\n",
        "time,pulse\n2024-03-01T10:00:00Z,60\n2024-03-01T11:00:01.5+01:00,72.5\n",
        "time,pulse\n25/03/2024 10:00:00,60\n25/03/2024 10:00:01.5,72.5\n",
        "time,pulse\n11:59:59 PM,60\n12:00:00.5 AM,72.5\n",
        "seat,time_s,hr\ndriver,0,60\nrear_left,1,180\nDriver,1.5,72.5\n",
    ],
)
def test_a_heart_rate_file_reads_the_same_however_it_was_saved(read, text):
    packets = read(text)
    assert [(seconds(p.stamp - packets[0].stamp), pulse_bpm(p)) for p in packets] == [
        (0, 60),
        (1.5, 72.5),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "rr_ms\n800\n1012\n",
        "RR\n0,8\n1,012\n",
        "IBI (s)\n0.800\n\n1.012\n",
        'rr_ms,beat\n800,N\n"1,012",N\n',
        "rr_ms;beat\n800,0;N\n1.012,0;N\n",
    ],
)
def test_rr_intervals_make_their_own_times(read, text):
    assert [(seconds(p.stamp), p.rr_ms) for p in read(text)] == [(0.8, (800,)), (1.812, (1012,))]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no header line"),
        ("hr\n60\n", "time_s and heart_rate_bpm"),
        ("rr_ms\n", "no readings"),
        ("rr_ms\n800\nfast\n", "line 3: 'fast'"),
        ("rr_ms\n800\n#DIV/0!\n", "line 3"),
        ("rr_ms\n0.8\n0.9\n", "no heartbeat"),
        ("time_s,rr\n0,14\n1,15\n", "no heartbeat"),
        ("time,hr\n0,60\n1000,61\n", "time_s or time_ms"),
        ("time,hr\n01/02/2024 10:00:00,60\n", "day first or month first"),
        ("time,hr\n10:00,60\n10:01,60\n", "HH:MM:SS"),
        ("time_s,hr\n0,60\n,61\n", "line 3: a reading with no time"),
        ("time_s,hr\n0,5,60\n", "line 2: more cells"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_cause(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


@given(
    st.sampled_from(["rr_ms", "rr", "time,hr", "time_s;rr_ms;contact", "time_ms,hr"]),
    st.text('0123456789.,;:-eE/T" \n', max_size=60),
)
def test_no_content_crashes_the_reader(tmp_path_factory, header, body):
    path = tmp_path_factory.getbasetemp() / "random.csv"
    path.write_text(f"{header}\n{body}")
    with contextlib.suppress(InputError):
        stamps = [packet.stamp for packet in read_vitals(path, "driver")]
        assert stamps == sorted(stamps)
