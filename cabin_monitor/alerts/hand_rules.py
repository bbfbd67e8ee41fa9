"""The rules on the driver's hands: a phone in one, or neither on the wheel."""

from cabin_monitor.alerts.book import AlertBook
from cabin_monitor.alerts.policy import Policy
from cabin_monitor.alerts.speed_gate import SpeedGate
from cabin_monitor.alerts.spell import Spell
from cabin_monitor.core.samples import UNKNOWN, FaceObservation, Gaze, Hand, Hands, Kind
from cabin_monitor.core.stamps import SECOND, nanoseconds, seconds

_LONGEST_STEP = _GAZE_HOLDS = SECOND
_PHONE, _HANDS_OFF = Kind.PHONE.value, Kind.HANDS_OFF.value


class HandRules:
    def __init__(self, policy: Policy, book: AlertBook) -> None:
        self._policy, self._book = policy, book
        self.gates = [
            SpeedGate(policy.speed, one.min_speed_kmh) for one in (policy.phone, policy.hands_off)
        ]
        self._phone, self._off = Spell(_LONGEST_STEP), Spell(_LONGEST_STEP)
        self._looked_down: int | None = None

    def observe_face(self, stamp: int, face: FaceObservation) -> None:
        if face.gaze is Gaze.DOWN:
            self._looked_down = stamp

    def observe(self, hands: Hands) -> None:
        stamp, phone, off = hands.stamp, self._policy.phone, self._policy.hands_off
        use = next(filter(None, (self._phone_use(stamp, hand) for hand in hands.hands)), "")
        if self._advance(
            _PHONE, self._phone, self.gates[0], stamp, bool(use), phone.clear_s
        ) and phone.in_use.reached(self._phone.held):
            cause = f"{use} for {seconds(self._phone.held):.1f} s"
            self._book.hold(_PHONE, stamp, Kind.PHONE, phone.in_use.level, cause)
        places = [_is_off_the_wheel(hand) for hand in hands.hands]
        neither = False if False in places else None if None in places else True
        if self._advance(_HANDS_OFF, self._off, self.gates[1], stamp, neither, off.clear_s):
            for rung in (
                rung for rung in (off.prolonged, off.neither_hand) if rung.reached(self._off.held)
            ):
                cause = f"no hand on the wheel for {seconds(self._off.held):.0f} s"
                self._book.hold(_HANDS_OFF, stamp, Kind.HANDS_OFF, rung.level, cause)
                break
        self.tick(stamp)

    def tick(self, now: int) -> None:
        for source, spell in ((_PHONE, self._phone), (_HANDS_OFF, self._off)):
            self._book.set_stale(source, now, stale=spell.is_stale(now))

    def _advance(
        self,
        source: str,
        spell: Spell,
        gate: SpeedGate,
        stamp: int,
        holds: bool | None,
        clear_s: float,
    ) -> bool:
        if source not in self._book.active and spell.is_stale(stamp):
            spell.restart()
        spell.update(stamp, holds)
        if not gate.is_open(stamp) or (holds is False and spell.absent >= nanoseconds(clear_s)):
            spell.restart()
            self._book.clear(source, stamp)
        return bool(holds)

    def _phone_use(self, stamp: int, hand: Hand) -> str:
        """A model that sees what the hand holds overrules its pose."""
        if hand.held != UNKNOWN:
            return f"a {hand.held} in the {hand.side} hand" * (hand.held in {"phone", "tablet"})
        if hand.at_ear:
            return f"{hand.side} hand at the ear"
        looking = self._looked_down is not None and stamp - self._looked_down <= _GAZE_HOLDS
        return f"looking at the raised {hand.side} hand" * (hand.raised and looking)


def _is_off_the_wheel(hand: Hand) -> bool | None:
    if hand.held not in {UNKNOWN, "none"}:
        return True
    return None if hand.location == UNKNOWN else hand.location != "wheel"
