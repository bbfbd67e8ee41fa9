"""Turns sensor_msgs images into BGR pixels, and back."""

import re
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
_FROM_BGR = {
    "rgb": cv2.COLOR_BGR2RGB,
    "rgba": cv2.COLOR_BGR2RGBA,
    "bgra": cv2.COLOR_BGR2BGRA,
    "mono": cv2.COLOR_BGR2GRAY,
    **dict.fromkeys(("yuv422", "uyvy"), cv2.COLOR_BGR2YUV_UYVY),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), cv2.COLOR_BGR2YUV_YUYV),
}
_JPEG_QUALITY = [cv2.IMWRITE_JPEG_QUALITY, 90]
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
        if bits == 16:
            deep, spare_bits = _deep(rows, message)
            rows, encoding = (deep >> spare_bits).astype(np.uint8), encoding.replace("16", "8")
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


def decode_thermal(message: Any) -> Pixels | None:
    """One channel with all its bits; a false-colour image gives its brightness."""
    if _SAME_AS.get(message.encoding, message.encoding) != "mono16":
        colour = decode_raw(message)
        return None if colour is None else cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY)
    size = message.height * message.step
    if not 0 < 2 * message.width <= message.step or not 0 < size <= len(message.data):
        return None
    rows = np.frombuffer(message.data, np.uint8, size).reshape(message.height, -1)
    return _deep(rows[:, : 2 * message.width], message)[0]


def _deep(rows: Pixels, message: Any) -> tuple[Pixels, int]:
    """Sixteen-bit values, and their bits beyond eight. A 10- or 12-bit sensor leaves some empty."""
    deep = np.ascontiguousarray(rows).view(">u2" if message.is_bigendian else "<u2")
    return deep, next(bits - 8 for bits in (10, 12, 14, 16) if not int(deep.max()) >> bits)


def shrunk_jpeg(jpeg: bytes, width: int) -> bytes | None:
    pixels = decompress(jpeg)
    if pixels is None:
        return None
    size = (width, max(len(pixels) * width // pixels.shape[1], 1))
    small = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    return cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()


def with_pixels(message: Any, before: Pixels | None, after: Pixels) -> dict[str, Any]:
    """The fields of an image message that shows `after`, in its own encoding where that can be."""
    if hasattr(message, "format"):
        png = bytes(message.data[:4]) == b"\x89PNG"
        stored = cv2.cvtColor(after, cv2.COLOR_BGR2GRAY) if "mono" in message.format else after
        data = cv2.imencode(*((".png", stored) if png else (".jpg", stored, _JPEG_QUALITY)))[1]
        plain = re.search("16|bayer|yuv|tiff", message.format)
        return {
            "data": data.ravel(),
            "format": ("png" if png else "jpeg") if plain else message.format,
        }
    height, width = after.shape[:2]
    if before is None:
        return {
            "height": height,
            "width": width,
            "encoding": "bgr8",
            "step": 3 * width,
            "data": after.ravel(),
        }
    # Only what has changed is written, so the rest keeps its every bit.
    encoding, changed = (
        _SAME_AS.get(message.encoding, message.encoding),
        (before != after).any(axis=2),
    )
    data = np.array(message.data[: len(message.data) // message.step * message.step])
    rows = data.reshape(-1, message.step)
    if encoding in _PLANAR:
        planes = cv2.cvtColor(after, cv2.COLOR_BGR2YUV_I420)
        colours = planes[height:].reshape(2, -1)[:: 1 if encoding == "nv12" else -1]
        rows[: height * 3 // 2, :width] = np.vstack([planes[:height], colours.T.reshape(-1, width)])
        return {"data": data}
    native = _in_encoding(after, encoding)
    if "16" in encoding:
        deep, spare_bits = _deep(rows[:height, : 2 * native[0].size], message)
        native = (native.astype(np.uint16) << spare_bits).astype(deep.dtype)
    own = native.view(np.uint8).reshape(height, -1)
    wanted = cv2.dilate(changed.astype(np.uint8), np.ones((3, 3))).repeat(
        own.shape[1] // width, axis=1
    )
    np.copyto(rows[:height, : own.shape[1]], own, where=wanted > 0)
    return {"data": data}


def _in_encoding(pixels: Pixels, encoding: str) -> Pixels:
    if encoding.startswith("bayer_"):
        rows, columns = np.indices(pixels.shape[:2])
        colours = np.array(["bgr".index(letter) for letter in encoding[6:10]]).reshape(2, 2)
        mosaic: Pixels = pixels[rows, columns, colours[rows % 2, columns % 2]]
        return mosaic
    name = re.sub("(8|16)$", "", encoding)
    if name != "bgr" and name not in _FROM_BGR:
        raise InputError(f"image encoding '{encoding}' cannot be written")
    return pixels if name == "bgr" else cv2.cvtColor(pixels, _FROM_BGR[name])
