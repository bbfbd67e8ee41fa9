import dataclasses
import math
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from cabin_monitor.core import samples as s
from cabin_monitor.core.errors import InputError
from cabin_monitor.core.resources import shipped
from cabin_monitor.graph.specs import message_type_of
from cabin_monitor.replay.codec import Codec
from cabin_monitor.sensors.images import decode_compressed, decode_raw

CODEC = Codec()
STAMP = 1_800_000_000_123_456_789
ALERT = s.Alert(
    STAMP, "driver", s.Kind.SLEEP, s.Level.CRITICAL, "eyes", STAMP - 7, "closed", stale=True
)
FACE = s.FaceObservation("driver", s.Visibility.TRACKED, s.Gaze.LEFT, head_yaw_deg=1 / 3)
EXAMPLES = [
    ALERT,
    s.CabinState(STAMP, (s.SeatState("driver", s.Status.CRITICAL, "closed", (ALERT,)),)),
    s.CameraObservation(STAMP, "cabin", s.CameraHealth.OK, (FACE,)),
    s.CabinWindow(STAMP, 30.0, (s.SeatWindow("später", (s.Modality("pulse", False, None, 0.5),)),)),
    s.Vitals(STAMP, "driver", None, (812.5, 790.0), s.Contact.YES),
    s.CabinWindow(STAMP, 30.0, (s.SeatWindow("a", (), ("brake",), (0.5,)),)),
    s.SeatFeatures(STAMP, "a", (s.Embedding("face", (0.25, -1.0), True, 0.5),)),
    s.Estimate(STAMP, "a", s.Kind.ABNORMAL, "unknown", "too little evidence"),
    s.Vitals(STAMP, "a", 60.0, battery=0.5),
    s.PanState(STAMP, "cabin", None, 3.0, s.PanHealth.OFFLINE),
    s.VehicleState(STAMP, 0.0, seats=(s.SeatSignals("driver", s.Switch.ON),)),
    s.CanFrame(STAMP, 0x1ABCDEF0, True, b"\x00\xff"),
    s.DriveInfo(STAMP, 1, "0.1.0", "{}", ("a:b",)),
    s.MaskedImage(STAMP, "cabin", b"jpeg"),
]


@pytest.mark.parametrize("path", sorted(shipped("msg/msg").iterdir()), ids=lambda path: path.stem)
def test_each_message_has_the_fields_of_its_sample(path):
    kind = getattr(s, path.stem)
    _, fields = CODEC.store.fielddefs[message_type_of(kind)]
    names = [name.replace("header", "stamp") for name, _ in fields]
    assert names == [field.name for field in dataclasses.fields(kind)]


@pytest.mark.parametrize(
    ("kind", "enum"),
    [
        (s.Alert, s.Kind),
        (s.PanState, s.PanHealth),
        (s.VehicleState, s.Switch),
        (s.VehicleState, s.Gear),
        (s.Alert, s.Level),
        (s.SeatState, s.Status),
        (s.Vitals, s.Contact),
        (s.CameraObservation, s.CameraHealth),
        (s.FaceObservation, s.Visibility),
        (s.FaceObservation, s.Gaze),
        (s.FaceObservation, s.Eyes),
    ],
)
def test_each_message_has_a_constant_for_every_value(kind, enum):
    prefix = enum.__name__.removeprefix("Camera").removeprefix("Pan").upper() + "_"
    constants, _ = CODEC.store.fielddefs[message_type_of(kind)]
    declared = {
        name: str(value).strip('"') for name, _, value in constants if name.startswith(prefix)
    }
    assert declared == {prefix + member.name: str(member.value) for member in enum}


@pytest.mark.parametrize("sample", EXAMPLES, ids=lambda sample: type(sample).__name__)
def test_a_sample_survives_a_trip_through_rclpy(sample):
    serialization = pytest.importorskip("rclpy.serialization")
    from cabin_monitor.ros.runtime import message_class

    name = message_type_of(type(sample))
    message = serialization.deserialize_message(CODEC.encode(sample, name), message_class(name))
    assert (message.header.stamp.sec, message.header.stamp.nanosec) == (1_800_000_000, 123_456_789)
    if isinstance(sample, s.VehicleState):
        assert math.isnan(message.steering_deg)
    assert CODEC.decode(serialization.serialize_message(message), name, type(sample)) == sample


def test_a_field_that_an_older_recording_lacks_takes_its_default():
    name = message_type_of(s.VehicleState)
    older = Codec({name: "std_msgs/Header header\nfloat64 speed_mps"})
    assert older.decode(
        older.encode(s.VehicleState(5, 2.0, 9.0), name), name, s.VehicleState
    ) == s.VehicleState(5, 2.0)


ORANGE = np.full((4, 6, 3), (40, 120, 220), np.uint8)


def raw(encoding, pixels, padding=0, big_endian=0):
    rows = np.pad(pixels.reshape(len(pixels), -1).view(np.uint8), ((0, 0), (0, padding)))
    return SimpleNamespace(
        height=4,
        width=6,
        encoding=encoding,
        is_bigendian=big_endian,
        step=rows.shape[1],
        data=rows.ravel(),
    )


def nv12(image):
    planar = cv2.cvtColor(image, cv2.COLOR_BGR2YUV_I420)
    return np.vstack([planar[:4], planar[4:].reshape(2, -1).T.reshape(2, 6)])


@pytest.mark.parametrize("padding", [0, 5])
@pytest.mark.parametrize(
    ("encoding", "pixels"),
    [
        ("bgr8", ORANGE),
        ("rgba8", cv2.cvtColor(ORANGE, cv2.COLOR_BGR2RGBA)),
        ("yuv422", cv2.cvtColor(ORANGE, cv2.COLOR_BGR2YUV_UYVY)),
        ("yuv422_yuy2", cv2.cvtColor(ORANGE, cv2.COLOR_BGR2YUV_YUYV)),
        ("nv12", nv12(ORANGE)),
        ("bayer_rggb8", np.tile(np.array([[220, 120], [120, 40]], np.uint8), (2, 3))),
    ],
)
def test_raw_images_come_out_in_their_true_colours(encoding, pixels, padding):
    assert decode_raw(raw(encoding, pixels, padding)) == pytest.approx(ORANGE.astype(float), abs=3)


def test_sixteen_bits_obey_their_byte_order():
    image = raw("mono16", np.full((4, 6), 0x8000, ">u2"), big_endian=1)
    assert decode_raw(image) == pytest.approx(np.full((4, 6, 3), 127.0), abs=1)


def test_a_cut_image_is_corrupt_and_an_unknown_encoding_is_named():
    image = raw("bgr8", ORANGE)
    image.data = image.data[:-1]
    assert decode_raw(image) is None
    jpeg = cv2.imencode(".jpg", np.random.default_rng(0).integers(0, 255, (64, 64, 3), np.uint8))[1]
    assert decode_compressed(SimpleNamespace(format="jpeg", data=jpeg[: len(jpeg) // 2])) is None
    with pytest.raises(InputError, match="'hologram'"):
        decode_raw(raw("hologram", ORANGE))
