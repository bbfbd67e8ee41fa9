"""Turns sensor_msgs images into BGR pixels."""

from types import SimpleNamespace
from typing import Any

import cv2
import numpy as np
from rosbags.image import ImageError, image_to_cvimage
from rosbags.image.image import to_cvtype

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.jpeg import decompress
from cabin_monitor.core.pixels import Pixels

_VIDEO_CODECS = ("h264", "h265", "hevc")
_PLANAR = {"nv12": cv2.COLOR_YUV2BGR_NV12, "nv21": cv2.COLOR_YUV2BGR_NV21}
_SAME_AS = {"8UC1": "mono8", "16UC1": "mono16", "8UC3": "bgr8"}


def decode_compressed(message: Any) -> Pixels | None:
    """None for a damaged image."""
    if "compressedDepth" in message.format or message.format.lower() in _VIDEO_CODECS:
        raise InputError(f"image format '{message.format}' is not supported; use JPEG or PNG")
    return decompress(message.data)


def decode_raw(message: Any) -> Pixels | None:
    """None for an image whose data does not fit its size."""
    encoding = _SAME_AS.get(message.encoding, message.encoding)
    try:
        bits, _, _, channels = to_cvtype(encoding)
        row_count = message.height * 3 // 2 if encoding in _PLANAR else message.height
        row_bytes = message.width * channels * bits // 8
        data = np.frombuffer(message.data, np.uint8)
        if not 0 < row_bytes <= message.step or not 0 < row_count * message.step <= len(data):
            return None
        # rosbags-image misreads padded rows and planar YUV, so it gets neither.
        rows = data[: row_count * message.step].reshape(row_count, -1)[:, :row_bytes]
        if encoding in _PLANAR:
            return cv2.cvtColor(rows, _PLANAR[encoding])
        packed: Any = SimpleNamespace(
            height=message.height,
            width=message.width,
            encoding=encoding,
            is_bigendian=message.is_bigendian,
            data=np.ascontiguousarray(rows),
        )
        return image_to_cvimage(packed, "bgr8")
    except ImageError as error:
        raise InputError(f"image encoding '{message.encoding}' is not supported") from error
    except cv2.error:
        return None


def shrunk_jpeg(jpeg: bytes, width: int) -> bytes | None:
    pixels = decompress(jpeg)
    if pixels is None:
        return None
    size = (width, max(len(pixels) * width // pixels.shape[1], 1))
    small = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    return cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()
