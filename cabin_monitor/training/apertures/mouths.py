"""Paints random mouths whose lip gap is known, some behind a hand or a mask."""

import numpy as np

from cabin_monitor.training.apertures.canvas import Canvas, Example
from cabin_monitor.vision.apertures import MOUTH_PATCH_WIDTHS


def paint_mouth(seed: int) -> Example:
    c = Canvas(seed, MOUTH_PATCH_WIDTHS, misplacement=0.1)
    gap = 0.0 if c.chance(0.3) else c.between(0.02, 1) ** 1.4
    # The landmarks that place the patch follow the lower lip only part of the way.
    top = -gap * c.between(0.1, 0.7)
    _chin(c, top + gap)
    _nose(c, top)
    _lips(c, top, gap)
    hidden = c.chance(0.17)
    if hidden and c.chance(0.75):
        c.hand()
    elif hidden:
        pleats = 1 + c.between(0, 0.2) * np.sin((c.v - 0.2 * c.u**2) * c.between(10, 25))
        cloth = c.between(0.05, 1.6) * pleats * (1 + 0.1 * c.blotches(4))
        c.paint(c.ellipse(0, 0, c.between(1.8, 3), c.between(1.5, 2.4)), cloth)
    return Example(c.film(), gap, hidden)


def _chin(c: Canvas, lower_lip: float) -> None:
    if c.chance(0.25):
        beard = c.ellipse(0, lower_lip + 0.2, c.between(1.2, 3), c.between(1.2, 1.8), 0.3)
        c.shade(beard * np.clip(0.9 + 0.12 * c.blotches(24), 0, 1), c.between(0.1, 0.8))
    c.shade(c.ellipse(0, lower_lip + c.between(0.22, 0.35), 0.7, 0.15, 0.2), c.between(0, 0.45))
    jaw = lower_lip + c.between(0.2, 0.95) - c.between(0.3, 1.5) * (c.u - c.between(-0.4, 0.4)) ** 2
    beyond = c.inside(c.v - jaw, c.between(0, 0.2))
    c.shade(beyond, c.between(0, 0.6))
    if c.chance(0.75):
        c.backdrop(
            beyond * c.inside(np.abs(c.u - c.between(-0.5, 0.5)) - c.between(-0.5, 0.9), 0.1)
        )
    if c.chance(0.4):
        fold = np.abs(np.abs(c.u) - c.between(0.55, 0.75) - 0.4 * np.minimum(c.v, 0))
        c.shade(c.inside(0.03 - fold, 0.12) * c.inside(0.2 - c.v, 0.3), c.between(0, 0.4))


def _nose(c: Canvas, upper_lip: float) -> None:
    u, v = c.between(-0.2, 0.2), upper_lip - c.between(0.15, 0.62)
    for side in (-1.0, 1.0):  # The flanks of the nose, and the lower rims of glasses.
        c.shade(c.ellipse(u + side * 0.35, v - 0.35, 0.25, 0.8, 0.2), c.between(-0.1, 0.4))
    if c.chance(0.3):
        rims = v - c.between(0.15, 0.5) - c.between(0.5, 2) * (np.abs(c.u - u) - 0.7) ** 2
        c.shade(c.stroke(rims, c.between(0.02, 0.08)), c.between(0.2, 0.9))
    if c.chance(0.3):  # From below.
        c.shade(c.stroke(upper_lip - 0.2 + 0 * c.u, 0.15, 0.15) * c.span(1), c.between(-0.4, 0))
    c.shade(c.ellipse(u, v, 0.8, c.between(0.12, 0.35), 0.15), c.between(0, 0.55))
    darkness, height = c.between(0, 0.9), c.between(0.04, 0.14)
    for side in (-0.18, 0.18):
        c.shade(c.ellipse(u + side, v, 0.2, height, 0.04), darkness)
    if c.chance(0.15):
        moustache = c.stroke(upper_lip - 0.2 + 0.35 * c.u**2, c.between(0.08, 0.25), 0.08)
        c.shade(moustache * c.span(1.15, 0.2), c.between(0.2, 0.85))


def _lips(c: Canvas, top: float, gap: float) -> None:
    width = c.between(0.85, 1.3) if gap < 0.35 and c.chance(0.6) else c.between(0.6, 1.05)
    arch = np.clip(1 - (2 * c.u / width) ** 2, 0, 1) ** c.between(0.45, 0.9)
    corners = top + gap * c.between(0.15, 0.6) + c.between(-0.17, 0.1)
    upper = corners + (top - corners) * arch
    lower = upper + gap * arch
    outline = np.clip(1 - (2 * c.u / (width + 0.14)) ** 2, 0, 1) ** 0.7
    tone = c.between(0.4, 1.2)
    above, below = c.between(0.04, 0.22) * outline, c.between(0.06, 0.28) * outline
    c.shade(c.stroke(upper - above / 2, above, 0.04), 1 - tone * c.between(0.55, 1))
    c.shade(c.stroke(lower + below / 2, below, 0.05), 1 - tone * c.between(0.9, 1.25))
    c.shade(
        c.stroke(lower + below * 0.4, below / 2, 0.05) * c.span(width * 0.6, 0.3),
        c.between(-0.6, 0),
    )
    c.shade(
        c.stroke(lower + below * 1.2, below / 2, 0.08) * c.span(width * 0.8, 0.3), c.between(0, 0.6)
    )
    cavity = c.between(0.02, 0.55) * (1 + 0.15 * c.blotches(8))
    if c.chance(0.55):
        tongue = c.ellipse(0, top + gap, width * 0.8, gap * c.between(0.5, 1.6) + 0.01, 0.12)
        cavity += tongue * (c.between(0.25, 0.85) - cavity)
    for lip, likelihood, tallest in ((upper, 0.55, 0.4), (lower, 0.35, 0.22)):
        if c.chance(likelihood):
            teeth = c.stroke(lip, c.between(0.05, tallest)) * c.span(width * 0.75, 0.25)
            cavity += teeth * (c.between(0.6, 1.6) * (1 + 0.1 * c.blotches(20)) - cavity)
    c.paint((c.inside(c.v - upper) - c.inside(c.v - lower)) * c.span(width, 0), cavity)
    seam = c.stroke(upper, c.between(0.015, 0.06), 0.03) * c.span(width + 0.08)
    c.shade(seam, c.between(0.15, 0.85))
