"""The simulated vehicle's CAN frames."""

import math
from collections.abc import Iterator
from typing import Any

import cantools

from cabin_monitor.core.resources import shipped
from cabin_monitor.core.samples import CanFrame
from cabin_monitor.core.stamps import SECOND
from cabin_monitor.simulation.script import VEHICLE, Act, Script

_RATE_HZ = 10


def can_frames(script: Script, start: int) -> Iterator[CanFrame]:
    database: Any = cantools.database.load_file(shipped("config/vehicles/simulator.dbc"))
    motion = database.get_message_by_name("MOTION")
    for index in range(round(script.duration_s * _RATE_HZ)):
        time_s = index / _RATE_HZ
        if not script.amount(VEHICLE, Act.CAN_DROPOUT, time_s):
            moving = 1 - script.amount(VEHICLE, Act.STANDSTILL, time_s, ramp_s=5)
            signals = {
                "SPEED": moving * (80 + 6 * math.sin(time_s / 7)),
                "STEERING": moving * 12 * math.sin(time_s / 3) * math.sin(time_s / 11),
            }
            stamp = start + index * SECOND // _RATE_HZ
            yield CanFrame(stamp, motion.frame_id, motion.is_extended_frame, motion.encode(signals))
