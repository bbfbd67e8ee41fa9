"""Measures how long a condition has been seen to hold."""


class Spell:
    """Counts only time that was observed: not gaps over `max_step`, nor unknown evidence.

    `held` is the length of the spell. `absent` is how long the condition has now been seen
    not to hold; the owner decides when that ends the spell.
    """

    def __init__(self, max_step: int) -> None:
        self.held = 0
        self.absent = 0
        self.step = 0  # The time that the last update accounts for.
        self._last_evidence: int | None = None
        self._max_step = max_step
        self._stamp: int | None = None
        self._holds: bool | None = None

    def update(self, stamp: int, holds: bool | None) -> None:
        elapsed = 0 if self._stamp is None else stamp - self._stamp
        # Nobody saw when, between two frames, the condition changed: that time counts for neither.
        changed = self._holds is not None and holds != self._holds
        self.step = 0 if elapsed > self._max_step or changed or holds is None else elapsed
        self._stamp, self._holds = stamp, holds
        if holds is None:
            return
        self._last_evidence = stamp
        if holds:
            self.held += self.step
            self.absent = 0
        else:
            self.absent += self.step

    def is_stale(self, now: int) -> bool:
        return self._last_evidence is not None and now - self._last_evidence > self._max_step

    def restart(self) -> None:
        self.held = 0
