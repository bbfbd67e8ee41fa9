"""Paints random eyes whose lid gap is known, with all that gets in front of them."""

import numpy as np

from cabin_monitor.core.pixels import Points
from cabin_monitor.training.apertures.canvas import Canvas, Example
from cabin_monitor.vision.apertures import EYE_PATCH_WIDTHS


def paint_eye(seed: int) -> Example:
    c = Canvas(seed, EYE_PATCH_WIDTHS, misplacement=0.11)
    gap = 0.0 if c.chance(0.3) else c.between(0.1, 0.48)
    _socket(c)
    iris = c.between(-0.16, 0.16) + c.between(-0.16, 0.16)
    middle = _lids_and_iris(c, gap, iris)
    if c.chance(0.3):
        _fringe(c)
    if c.chance(0.4):
        c.backdrop(c.inside(c.u - c.between(0.55, 1.2) + c.between(0, 0.3) * c.v**2, 0.1))
    clearness = _glasses(c) if c.chance(0.62) else np.ones_like(c.u)
    telling = c.ellipse(0, middle, 0.7, 0.3)
    hidden = float((clearness * telling).sum() / telling.sum()) < 0.2
    if c.chance(0.03):
        c.hand()
        hidden = True
    elif c.chance(0.02):
        c.backdrop(c.inside(c.u + c.between(0.4, 1.5), 0.2))
        hidden = True
    return Example(c.film(), gap, hidden, iris * c.flip)


def _socket(c: Canvas) -> None:
    depth = c.between(0, 1) ** 1.5 * 0.75
    c.shade(c.ellipse(c.between(-0.2, 0.1), c.between(-0.25, 0.1), 1.5, 0.85, 0.5), depth)
    c.shade(
        c.ellipse(-0.65, c.between(-0.2, 0.3), 0.4, c.between(0.5, 1.4), 0.4), c.between(0, 0.45)
    )
    if c.chance(0.5):
        ridge = -c.between(0.6, 1.1) + c.between(0, 0.25) * c.v - c.u
        c.shade(c.inside(ridge, c.between(0.05, 0.4)), c.between(-0.8, 0.5))
    brow = -c.between(0.35, 1.0) + c.between(0, 0.35) * (c.u - c.between(-0.1, 0.4)) ** 2
    brow += c.between(-0.2, 0.15) * c.u
    mask = c.stroke(brow, c.between(0.08, 0.3), c.between(0.03, 0.2)) * c.span(1.55, 0.4)
    c.shade(mask * np.clip(1 + 0.2 * c.blotches(14), 0, 1), c.between(0.05, 0.85))


def _lids_and_iris(c: Canvas, gap: float, u: float) -> float:
    """Returns the height of the middle of the eye."""
    arch = np.clip(1 - 4 * c.u**2, 0, 1) ** c.between(0.7, 1.1)
    slant = c.between(-0.18, 0.1) * c.u
    # Seen from above the lower lid sags; from below, or laughing, it arches.
    sag = c.between(-0.1, 0.17) + gap * 0.2
    lower = sag * arch + slant
    upper = lower - gap * arch * (1 + c.between(-0.5, 0.3) * c.u)
    lid_top = sag - max(gap, 0.25) - c.between(0.04, 0.2)
    if c.chance(0.7):
        bulge = c.ellipse(c.between(-0.1, 0.1), sag - gap - 0.14, 0.75, 0.25, 0.2)
        c.shade(bulge, c.between(-0.35, 0.25))
    if c.chance(0.2):  # Make-up.
        lid = c.ellipse(c.between(0, 0.2), sag - gap - 0.08, 1.05, c.between(0.2, 0.45), 0.15)
        c.shade(lid * np.clip(1 + 0.2 * c.blotches(10), 0, 1), c.between(0.2, 0.7))
    for level, likelihood in ((lid_top, 0.6), (sag + c.between(0.1, 0.35), 0.6)):
        if c.chance(likelihood):
            fold = c.stroke(level * arch**0.7 + slant, c.between(0.02, 0.1), c.between(0.02, 0.15))
            c.shade(fold * c.span(1.0, 0.3), c.between(0.05, 0.55))
    if gap:
        eyeball = c.between(0.4, 1.4) * (1 - c.between(0, 1.6) * c.u**2)
        eyeball *= 1 - c.between(0, 0.6) * c.inside(upper + 0.08 - c.v, 0.15)
        v = sag - c.between(0.1, 0.22) - max(gap - 0.35, 0) / 2
        size = c.between(0.38, 0.54)
        iris = c.between(0.04, 0.3) if c.chance(0.6) else c.between(0.3, 0.75)
        eyeball += c.ellipse(u, v, size, size, 0.03) * (iris - eyeball)
        pupil = size * c.between(0.35, 0.7)
        eyeball *= 1 - 0.85 * c.ellipse(u, v, pupil, pupil)
        if c.chance(0.5):
            glint = c.between(0.04, 0.11)
            eyeball += c.ellipse(u + c.between(-0.1, 0.1), v, glint, glint) * c.between(0.4, 2)
        opening = (c.inside(c.v - upper) - c.inside(c.v - lower)) * c.span(1.0, 0)
        c.paint(opening, eyeball * c.tone)
        c.shade(c.stroke(lower, 0.03, 0.03) * c.span(1.0), c.between(-0.2, 0.45))
    lashes = c.between(0.025, 0.1 if gap else 0.17) * (0.45 + 0.55 * arch + c.between(0, 0.5) * c.u)
    lashes *= 1 + 0.15 * c.blotches(16)
    line = c.stroke(upper + lashes * (-0.4 if gap else 0.2), lashes, c.between(0, 0.08))
    c.shade(line * c.span(c.between(0.9, 1.2), 0.2), c.between(0.2, 0.95))
    if not gap and c.chance(0.5):
        c.shade(c.stroke(lower + 0.07, 0.12, 0.12) * c.span(0.9, 0.3), c.between(0, 0.35))
    return sag - max(gap, 0.15) / 2


def _fringe(c: Canvas) -> None:
    strands = c.blotches(12)[:1] * c.between(0.05, 0.3)
    c.shade(c.inside(strands - c.between(0.4, 1.0) - c.v, 0.2), c.between(0.5, 0.95))


def _glasses(c: Canvas) -> Points:
    """Returns how much of the eye still shows at each point."""
    dark = c.chance(0.13)
    width, height = c.between(1.5, 2.2), c.between(0.9, 1.8)
    # A camera above the face sees the top rim on the eye, or below it.
    top = -c.between(0.3, 0.75) if dark or c.chance(0.35) else c.between(-0.35, 0.3)
    u, v = c.u - c.between(-0.3, 0.3), c.v - top - height / 2 + c.between(-0.12, 0.12) * c.u
    power = c.between(2, 4.5)
    radius = (np.abs(u * 2 / width) ** power + np.abs(v * 2 / height) ** power) ** (1 / power)
    depth = (1 - radius) * height / 2
    lens = c.inside(depth)
    passed = c.between(0, 0.1) if dark else c.between(0.35, 1)
    reflected = c.between(0.02, 0.3) if dark else (1 - passed) * c.between(0.1, 1.4)
    sheen = 1 + c.blotches(int(c.between(3, 8))) * c.between(0, 0.5 if dark else 0.2)
    c.paint(lens, c.tone * passed + reflected * sheen)
    clearness = 1 - lens * (1 - passed)
    thickness = c.between(0.015, 0.1) if c.chance(0.7) else c.between(0.1, 0.22)
    rim = c.inside(depth + thickness / 2) - c.inside(depth - thickness / 2)
    bridge = c.stroke(top + c.between(0.15, 0.5) + 0 * u, thickness) * (1 - lens)
    rim = np.maximum(rim, bridge)
    metal = np.abs(c.between(0.3, 1.2) + c.blotches(6) * c.between(0.1, 0.6))
    c.paint(rim, c.between(0.02, 0.45) if c.chance(0.7) else metal)
    clearness *= 1 - rim
    glints = [
        c.ellipse(c.between(-0.7, 0.7), top + c.between(0.05, 0.5), size * c.between(1, 2.5), size)
        for size in (c.between(0.04, 0.17) for _ in range(int(c.between(-1.5, 4))))
    ]
    if c.chance(0.09):
        size = c.between(0.4, 1.2)
        u0, v0 = c.between(-0.3, 0.3), c.between(-0.2, 0.3)
        glints.append(lens * c.ellipse(u0, v0, size * c.between(1, 2), size, c.between(0, 0.3)))
    for glint in glints:
        c.paint(glint, c.between(1.3, 3))
        clearness *= 1 - glint
    return clearness
