"""How long a seat deserves more of the camera's time."""

from cabin_monitor.core.samples import (
    DRIVER,
    Eyes,
    FaceObservation,
    SeatState,
    Visibility,
)
from cabin_monitor.core.stamps import SECOND

_TO_SEE_IT_OUT = SECOND // 2  # It may only be a blink or a glance.
_LONG_SIGN = SECOND * 6 // 10
_AFTER_A_SIGN = 20 * SECOND
_AFTER_LOSING_A_FACE = 2 * SECOND
_DROWSY_PERCLOS = 0.15


class Concern:
    """The driver's signs hold the camera while they last; a passenger's only as they begin."""

    def __init__(self, seat: str) -> None:
        self.until = 0
        self.seen = seat == DRIVER  # Once a face was here: losing it does not empty the seat.
        self._is_driver = seat == DRIVER
        self._sign_since: int | None = None
        self._stamp = 0
        self._was_tracked = False
        self._alerts: set[tuple[str, int]] = set()

    def observe(self, stamp: int, face: FaceObservation) -> None:
        tracked = face.visibility is Visibility.TRACKED
        if self._was_tracked and not tracked:
            self._extend(stamp + _AFTER_LOSING_A_FACE)
        self.seen |= tracked
        self._was_tracked, previous, self._stamp = tracked, self._stamp, stamp
        if not self._is_driver:
            return
        if not (face.is_away or face.eyes is Eyes.CLOSED or face.yawn_s):
            self._sign_since = None
        elif self._sign_since is None or stamp - previous > SECOND:
            self._sign_since = stamp
        if self._sign_since is not None:
            lasting = stamp - self._sign_since >= _LONG_SIGN
            self._extend(stamp + (_AFTER_A_SIGN if lasting else _TO_SEE_IT_OUT))
        if (face.perclos or 0) >= _DROWSY_PERCLOS:
            self._extend(stamp + _AFTER_A_SIGN)

    def hear(self, stamp: int, state: SeatState) -> None:
        """Any new alert counts, `degraded` too: with a strap gone, the camera is all there is."""
        alerts = {(alert.source, alert.start) for alert in state.alerts}
        if alerts - self._alerts:
            self._extend(stamp + _AFTER_A_SIGN)
        self._alerts = alerts

    def _extend(self, until: int) -> None:
        self.until = max(self.until, until)
