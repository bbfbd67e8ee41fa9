"""Captures from a V4L2 camera. Its pixels never leave the perception process."""

from av import open as open_container
from av.video.reformatter import VideoReformatter

from cabin_monitor.core.device import Device, Link
from cabin_monitor.core.stamps import SECOND
from cabin_monitor.sensors.settings import CaptureSettings
from cabin_monitor.sensors.video import decoded, frame_of

_TIMEOUT_S = 3.0


class CameraDevice(Device):
    def __init__(self, settings: CaptureSettings) -> None:
        self._settings = settings

    def serve(self, link: Link) -> None:
        settings, converter = self._settings, VideoReformatter()
        options = {
            "input_format": settings.pixel_format,
            "video_size": f"{settings.width}x{settings.height}",
            "framerate": str(settings.rate_hz),
            "timestamps": "abs",  # The kernel's capture time, on the wall clock.
        }
        with open_container(
            settings.path, "r", settings.driver, options, timeout=_TIMEOUT_S
        ) as camera:
            for packet in camera.demux(video=0):
                if link.stopping.is_set():
                    return
                stamp = arrived = link.now()
                if packet.pts is not None and packet.time_base:
                    captured = round(packet.pts * packet.time_base * SECOND)
                    stamp = captured if 0 <= arrived - captured < SECOND else arrived
                for picture in decoded(packet):
                    link.emit(frame_of(picture, stamp, converter))
        raise OSError(f"{settings.path} stopped sending frames")
