"""A colour for each status, as red, green and blue."""

from cabin_monitor.core.samples import Status

STATUS_COLOURS = {
    Status.UNKNOWN: (140, 148, 160),
    Status.EMPTY: (70, 74, 82),
    Status.NORMAL: (58, 174, 118),
    Status.NOTICE: (242, 205, 75),
    Status.WARNING: (238, 138, 43),
    Status.CRITICAL: (225, 47, 53),
}
