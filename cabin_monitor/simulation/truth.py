"""The alerts that a script calls for, worked out from the script alone."""

from collections.abc import Iterator

from cabin_monitor.core.samples import DRIVER, Kind
from cabin_monitor.simulation.script import VEHICLE, Act, Script

_ANY_SEAT = {
    Act.PULSE_HIGH: Kind.PULSE_HIGH,
    Act.PULSE_LOW: Kind.PULSE_LOW,
    Act.STRESS: Kind.STRESS,
    **{act: Kind.DEGRADED for act in Act if act.endswith("dropout")},
}
# For a driver on the move: each kind, from this many seconds.
_DRIVING: dict[Act, dict[Kind, float]] = {
    Act.EYES_CLOSED: {Kind.MICROSLEEP: 1, Kind.SLEEP: 3, Kind.UNRESPONSIVE: 6},
    Act.LOOK_LEFT: {Kind.DISTRACTION: 3},
    Act.LOOK_RIGHT: {Kind.DISTRACTION: 3},
    Act.YAWN: {Kind.YAWN: 2},
    Act.PHONE_AT_EAR: {Kind.PHONE: 3},
    Act.HANDS_IN_LAP: {Kind.HANDS_OFF: 15},
    Act.DROWSY: {Kind.FATIGUE: 0},
}
_GLANCES_ADD_UP_S = 10


def alert_events(script: Script) -> Iterator[tuple[str, float, float, str]]:
    for seat, start_s, end_s, act in script.events:
        if act in _ANY_SEAT:
            yield DRIVER if seat == VEHICLE else seat, start_s, end_s, _ANY_SEAT[act]
        elif seat == DRIVER and not script.amount(VEHICLE, Act.STANDSTILL, start_s):
            due = [
                kind
                for kind, least_s in _DRIVING.get(act, {}).items()
                if end_s - start_s >= least_s
            ]
            yield from ((seat, start_s, end_s, kind) for kind in due)
    glances = [
        event for event in script.events if (event.seat, event.act) == (DRIVER, Act.LOOK_DOWN)
    ]
    if sum(event.end_s - event.start_s for event in glances) >= _GLANCES_ADD_UP_S:
        yield DRIVER, glances[0].start_s, glances[-1].end_s, Kind.DISTRACTION
