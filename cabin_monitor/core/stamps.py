"""A stamp is a whole number of nanoseconds, as in ROS."""

SECOND = 1_000_000_000


def nanoseconds(duration_s: float) -> int:
    return round(duration_s * SECOND)


def seconds(duration: int) -> float:
    return duration / SECOND
