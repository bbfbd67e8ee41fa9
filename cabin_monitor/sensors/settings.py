"""What the rig says about cameras and wearables as devices."""

from pydantic import Field

from cabin_monitor.core.settings import Settings


class CaptureSettings(Settings):
    path: str  # such as /dev/v4l/by-id/...
    width: int = Field(1280, gt=0)
    height: int = Field(720, gt=0)
    rate_hz: int = Field(30, gt=0)
    pixel_format: str = "mjpeg"
    driver: str = "v4l2"  # FFmpeg's name for the kind of input


class WearableSettings(Settings):
    topic: str | None = None  # None: /cabin/seats/SEAT/vitals
    address: str | None = None  # of a Bluetooth strap; None: another driver publishes the topic
    silence_s: float = Field(4, gt=0)  # Reconnect after this long without a packet.


class AudioSettings(Settings):
    """The driver's voice."""

    device: str | None = None  # such as default or hw:1; None: another driver publishes the topic
    driver: str = "alsa"  # FFmpeg's name for the kind of input
    topic: str = "/cabin/audio"  # audio_common_msgs: one channel, 16 bits, not compressed
    rate_hz: int = Field(16_000, ge=8000, le=96_000)


class ThermalSettings(Settings):
    """A thermal camera on the driver's face."""

    topic: str  # sensor_msgs/Image
    region: tuple[float, float, float, float] = (0, 0, 1, 1)
