import signal
import subprocess
import time
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image
from rosbags.rosbag2 import Writer

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.samples import Frame
from cabin_monitor.core.stamps import SECOND
from cabin_monitor.replay.anonymize.run import anonymize
from cabin_monitor.replay.anonymize.session import Options
from cabin_monitor.replay.bag_reader import Bag
from cabin_monitor.replay.codec import Codec
from cabin_monitor.sensors.video import VideoFile
from cabin_monitor.vision.yunet import Yunet
from drives import AHEAD, COMMAND, cabin_monitor, dashcam, faces_in, write_video

CABIN = dashcam(passenger=AHEAD, rear=AHEAD)
STORE = Codec().store
START = 1_800_000_000 * SECOND


def frames_of(video):
    return list(VideoFile(video).frames())


def test_a_phone_photo_comes_out_upright_with_no_face_and_no_place(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation], exif[ExifTags.IFD.GPSInfo] = 6, {1: "N", 2: (48.0, 8.0, 0.0)}
    Image.fromarray(np.rot90(CABIN)[..., ::-1]).save(tmp_path / "in.JPG", exif=exif)
    assert len(faces_in(CABIN)) >= 3
    for name, keep in (("plain.jpg", False), ("kept.jpg", True)):
        anonymize(tmp_path / "in.JPG", tmp_path / name, Options(keep_metadata=keep))
        assert cv2.imread(str(tmp_path / name)).shape == CABIN.shape
        assert not faces_in(cv2.imread(str(tmp_path / name)))
        with Image.open(tmp_path / name) as image:
            assert bool(image.getexif().get_ifd(ExifTags.IFD.GPSInfo)) == keep


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_camera_mounted_any_way_up_leaks_no_face(tmp_path, turns):
    video = write_video(tmp_path / "in.mkv", (1.2, np.rot90(CABIN, turns)))
    anonymize(video, tmp_path / "out.mp4")
    for frame in frames_of(tmp_path / "out.mp4")[::4]:
        assert not faces_in(np.rot90(frame.pixels, -turns).copy())


def phone_video(path, times_ms):
    """Stored on its side, at an uneven rate, with sound and a place."""
    with av.open(str(path), "w") as container:
        container.metadata["location"] = "+48.1000+011.5000/"
        video = container.add_stream("libx264", 30, width=360, height=640)
        sound = container.add_stream("aac", 8000)
        video.codec_context.time_base = Fraction(1, 1000)
        video.set_display_rotation(-90)
        for time_ms in times_ms:
            frame = av.VideoFrame.from_ndarray(np.rot90(CABIN).copy(), format="bgr24")
            frame.pts, frame.time_base = time_ms, Fraction(1, 1000)
            container.mux(video.encode(frame))
        noise = av.AudioFrame.from_ndarray(np.ones((1, 8000), np.float32) / 9, "fltp", "mono")
        noise.sample_rate = 8000
        container.mux([*video.encode(), *sound.encode(noise), *sound.encode()])
    return path


@pytest.mark.parametrize("name", ["out.mp4", "out.mkv", "out.webm"])
def test_a_phone_video_keeps_every_frame_and_its_time_and_loses_sound_and_place(tmp_path, name):
    times_ms = [0, 33, 70, 300, 333, 340, 900, 1500]
    anonymize(phone_video(tmp_path / "in.mp4", times_ms), tmp_path / name)
    frames = frames_of(tmp_path / name)
    assert [frame.stamp // 1_000_000 for frame in frames] == times_ms
    assert all(frame.pixels.shape == CABIN.shape and not faces_in(frame.pixels) for frame in frames)
    assert frames[0].pixels[330:].mean() == pytest.approx(
        frames_of(tmp_path / "in.mp4")[0].pixels[330:].mean(), abs=1.5
    )
    with av.open(str(tmp_path / name)) as container:
        assert (len(container.streams), "location" in container.metadata) == (1, False)


def test_sound_and_place_stay_when_asked_for(tmp_path):
    options = Options(keep_audio=True, keep_metadata=True)
    anonymize(phone_video(tmp_path / "in.mp4", [0, 500, 1000]), tmp_path / "out.mp4", options)
    with av.open(str(tmp_path / "out.mp4")) as container:
        assert "location" in container.metadata
        assert sum(frame.samples for frame in container.decode(audio=0)) >= 8000


def test_a_face_that_walks_by_for_a_moment_is_masked_in_every_frame(tmp_path):
    empty = dashcam(None)
    passing = [(1 / 30, np.roll(dashcam(), -45 * step, axis=1)) for step in range(9)]
    anonymize(
        write_video(tmp_path / "in.mkv", (0.44, empty), *passing, (0.3, empty), rate=30),
        tmp_path / "out.mkv",
    )
    assert not any(faces_in(frame.pixels) for frame in frames_of(tmp_path / "out.mkv"))


def test_a_frame_on_which_the_detector_fails_is_blanked_and_shown_in_the_audit(
    tmp_path, monkeypatch
):
    detect = Yunet.detect
    monkeypatch.setattr(
        Yunet,
        "detect",
        lambda self, image, *rest: detect(self, image, *rest) if image.max() < 250 else 1 / 0,
    )
    video = write_video(
        tmp_path / "in.mkv", (0.3, CABIN), (0.1, 255 - CABIN // 9 + 0), (0.3, CABIN)
    )
    outcome = anonymize(video, tmp_path / "out.mkv")
    assert np.ptp(frames_of(tmp_path / "out.mkv")[3].pixels, axis=(0, 1)).max() < 8
    assert "could not be searched" in outcome.doubts[0].why


def header(stamp):
    time = STORE.types["builtin_interfaces/msg/Time"](*divmod(stamp, SECOND))
    return STORE.types["std_msgs/msg/Header"](time, "lens")


def raw(encoding, pixels, padding=0):
    rows = np.pad(pixels.reshape(len(pixels), -1).view(np.uint8), ((0, 0), (0, padding)))
    kind = STORE.types["sensor_msgs/msg/Image"]
    return lambda stamp: kind(header(stamp), 360, 640, encoding, 0, rows.shape[1], rows.ravel())


def compressed(form, data):
    return lambda stamp: STORE.types["sensor_msgs/msg/CompressedImage"](header(stamp), form, data)


def write_bag(path, topics):
    topics = topics | {"/note": lambda stamp: STORE.types["std_msgs/msg/String"](str(stamp))}
    with Writer(path, version=8) as writer:
        connections = {
            name: writer.add_connection(name, make(0).__msgtype__, typestore=STORE)
            for name, make in topics.items()
        }
        for step in range(4):
            for delay, (name, make) in enumerate(topics.items()):
                message = make(stamp := START + step * SECOND // 3)
                writer.write(
                    connections[name],
                    stamp + 77 + delay,
                    STORE.serialize_cdr(message, message.__msgtype__),
                )
    return path


GREY = cv2.cvtColor(CABIN, cv2.COLOR_BGR2GRAY)
CAMERAS = {
    "/jpeg": compressed("rgb8; jpeg compressed bgr8", cv2.imencode(".jpg", CABIN)[1]),
    "/png": compressed("png", cv2.imencode(".png", CABIN)[1]),
    "/padded": raw("rgb8", CABIN[..., ::-1].copy(), padding=12),
    "/infrared": raw("mono16", GREY.astype("<u2") << 4),
    "/bayer": raw("bayer_grbg8", GREY),
    "/webcam": raw("yuv422_yuy2", cv2.cvtColor(CABIN, cv2.COLOR_BGR2YUV_YUYV)),
}


@pytest.mark.parametrize("name", ["out", "out.mcap"])
def test_a_bag_keeps_its_order_times_headers_encodings_and_other_topics(tmp_path, name):
    before = Bag(write_bag(tmp_path / "in", CAMERAS))
    anonymize(tmp_path / "in", tmp_path / name)
    after = Bag(tmp_path / name)
    assert after.types == before.types
    for old, new in zip(before.messages(before.types), after.messages(after.types), strict=True):
        assert old[:2] == new[:2]
        kind = after.types[new.topic]
        if new.topic == "/note":
            assert bytes(new.data) == bytes(old.data)
            continue
        first, second = (STORE.deserialize_cdr(one.data, kind) for one in (old, new))
        assert [v for k, v in vars(first).items() if k != "data"] == [
            v for k, v in vars(second).items() if k != "data"
        ]
        original, pixels = (after.codec.decode(one.data, kind, Frame).pixels for one in (old, new))
        assert len(faces_in(original)) >= 2
        assert not faces_in(pixels)
        assert np.abs(pixels[330:].astype(int) - original[330:]).max() <= 2


@pytest.mark.parametrize(
    "topic",
    [
        compressed("vp9", np.arange(99, dtype=np.uint8)),
        compressed("16UC1; compressedDepth png", np.zeros(9, np.uint8)),
        raw("16UC1", GREY.astype("<u2")),
        raw("hologram", CABIN),
    ],
)
def test_an_image_topic_that_cannot_be_searched_is_refused_by_name_or_dropped(tmp_path, topic):
    bag = write_bag(tmp_path / "in", {"/odd": topic})
    with pytest.raises(InputError, match="/odd cannot be anonymized"):
        anonymize(bag, tmp_path / "out")
    assert [path.name for path in tmp_path.iterdir()] == ["in"]
    anonymize(bag, tmp_path / "out", Options(drop_undecodable=True))
    assert list(Bag(tmp_path / "out").types) == ["/note"]


def test_every_real_bag_is_copied_whole(tmp_path, data):
    for folder in (path for path in (data / "rosbag2").iterdir() if path.is_dir()):
        anonymize(folder, tmp_path / folder.name)
        old, new = (Bag(path) for path in (folder, tmp_path / folder.name))
        listed = [
            sorted((*m[:2], bytes(m.data)) for m in bag.messages(bag.types)) for bag in (old, new)
        ]
        assert listed[0] == listed[1]


def test_a_folder_keeps_its_shape_and_nothing_unsearched_is_copied(tmp_path):
    (tmp_path / "in" / "day 2").mkdir(parents=True)
    cv2.imwrite(str(tmp_path / "in" / "<b>.png"), dashcam(None))
    write_video(tmp_path / "in" / "day 2" / "clip.mkv", (0.3, CABIN))
    (tmp_path / "in" / "broken.jpg").write_bytes(b"\xff\xd8\xff")
    (tmp_path / "in" / "faces.zip").write_bytes(b"PK")
    result = cabin_monitor("anonymize", tmp_path / "in", tmp_path / "out")
    assert result.returncode == 1
    assert "broken.jpg is not a readable picture" in result.stdout
    assert "faces.zip" in result.stdout
    assert {path.name for path in (tmp_path / "out").rglob("*.*")} == {"<b>.png", "clip.mkv"}
    assert "&lt;b&gt;.png" in (tmp_path / "out.audit.html").read_text()


def test_the_input_is_never_written_to(tmp_path):
    cv2.imwrite(str(tmp_path / "in.png"), CABIN)
    with pytest.raises(InputError, match="exists already"):
        anonymize(tmp_path / "in.png", tmp_path / "in.png")
    with pytest.raises(InputError, match="inside the input"):
        anonymize(tmp_path, tmp_path / "out")


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_run_leaves_nothing_under_the_outputs_name(tmp_path, ending):
    video = write_video(tmp_path / "in.mkv", (40, CABIN))
    with subprocess.Popen([*COMMAND, "anonymize", video, tmp_path / "out.mkv"]) as process:
        while not any(tmp_path.glob(".anonymizing-*/*")) and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(ending)
    assert not (tmp_path / "out.mkv").exists()
    assert ending == signal.SIGKILL or list(tmp_path.iterdir()) == [video]
