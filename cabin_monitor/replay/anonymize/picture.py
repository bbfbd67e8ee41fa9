"""Anonymizes one still image."""

from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.pixels import MAX_PIXELS, Pixels
from cabin_monitor.replay.anonymize.session import Options, Outcome, Session

SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".pgm", ".ppm", ".avif"}
_DESCRIPTIVE = (ExifTags.Base.Make, ExifTags.Base.Model, ExifTags.Base.DateTime)


def read_picture(path: Path) -> tuple[Image.Image, Pixels]:
    """Upright, and as BGR of eight bits."""
    try:
        with Image.open(path) as stored:
            if stored.width * stored.height > MAX_PIXELS:
                raise InputError(f"{path} has over {MAX_PIXELS:,} pixels")
            # A phone's JPEG may carry further pictures, which are left behind.
            if getattr(stored, "n_frames", 1) > 1 and stored.format != "MPO":
                raise InputError(f"{path} holds several pictures; save them apart, or as a video")
            image = ImageOps.exif_transpose(stored)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"{path} is not a readable picture: {error}") from error
    plain = image
    if image.mode.startswith(("I", "F")):  # Pillow would clip these, not scale them.
        deep = np.asarray(image, np.float32)
        plain = Image.fromarray((deep.clip(0) * (255 / max(deep.max(), 1e-9))).astype(np.uint8))
    return image, np.ascontiguousarray(np.asarray(plain.convert("RGB"))[..., ::-1])


def anonymize_picture(path: Path, out: Path, name: str, options: Options) -> Outcome:
    if out.suffix.lower() not in SUFFIXES:
        raise InputError(f"a picture's output must end in one of {', '.join(sorted(SUFFIXES))}")
    image, pixels = read_picture(path)
    session = Session(name, options, still=True)
    (safe,) = session.add(0, pixels)
    result = Image.fromarray(safe[..., ::-1])
    if Image.getmodebase(image.mode) == "L" and image.mode != "P":
        result = result.convert("L")
    if image.has_transparency_data and out.suffix.lower() in {".png", ".webp", ".tif", ".tiff"}:
        opacity = np.asarray(image.convert("RGBA"))[..., 3]
        result.putalpha(
            Image.fromarray(np.where((safe != pixels).any(axis=2), np.uint8(255), opacity))
        )
    result.save(out, quality=92, exif=_kept(image.getexif()) if options.keep_metadata else b"")
    return session.close()


def _kept(exif: Image.Exif) -> bytes:
    """Camera, time and place. Never the thumbnail or the maker's notes, which can show the face."""
    kept = Image.Exif()
    kept.update({tag: exif[tag] for tag in _DESCRIPTIVE if tag in exif})
    kept[ExifTags.IFD.GPSInfo] = exif.get_ifd(ExifTags.IFD.GPSInfo)
    details = exif.get_ifd(ExifTags.IFD.Exif).items()
    kept[ExifTags.IFD.Exif] = {tag: value for tag, value in details if isinstance(value, str)}
    return kept.tobytes()
