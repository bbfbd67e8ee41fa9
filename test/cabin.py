"""A cabin in which a test tells the alert stage, second by second, what its sensors saw."""

from cabin_monitor.core.samples import (
    Acknowledgement,
    Alert,
    CabinState,
    CameraHealth,
    CameraObservation,
    Contact,
    Eyes,
    FaceObservation,
    Gaze,
    Hand,
    Hands,
    VehicleState,
    Visibility,
    Vitals,
)
from cabin_monitor.core.stamps import SECOND, seconds
from cabin_monitor.graph import topics
from cabin_monitor.graph.rig import Rig
from cabin_monitor.graph.table import stages

ATTENTIVE = {"visibility": Visibility.TRACKED, "gaze": Gaze.ROAD, "eyes": Eyes.OPEN, "yawn_s": 0.0}
ASLEEP = ATTENTIVE | {"eyes": Eyes.CLOSED}
AWAY = ATTENTIVE | {"gaze": Gaze.LEFT}
SLUMPED = ATTENTIVE | {"head_pitch_deg": -40.0}
SUNGLASSES = ATTENTIVE | {"eyes": Eyes.UNOBSERVABLE, "unobservable_cause": "sunglasses"}
LOST = {"visibility": Visibility.LOST, "unobservable_cause": "face hidden"}
UNSEEN = {"visibility": Visibility.UNSEEN, "unobservable_cause": "no face seen yet"}


class Cabin:
    def __init__(self, rate_hz=20, **policy):
        rig = Rig.model_validate(
            {
                "seats": ["driver", "front_passenger"],
                "cameras": {"cabin": {"topic": "/camera"}},
                "wearables": ["driver", "front_passenger"],
                "vehicle": {
                    "profile": {"speed": {"message": "M", "signals": ["S"], "unit": "m/s"}}
                },
                "policy": policy,
            }
        )
        self._runner = stages(rig)["alerts"].runner()
        self._step = SECOND // rate_hz
        self._now = 0
        self._outputs = self._runner.advance(0)

    def drive(
        self,
        duration_s,
        driver=ATTENTIVE,
        passenger=ATTENTIVE,
        *,
        kmh=90,
        camera=CameraHealth.OK,
        pulse=70,
        passenger_pulse=70,
        contact=Contact.YES,
        breaths=None,
        hands=(),
        **signals,
    ):
        """None silences a sensor."""
        for stamp in range(self._now, self._now + round(duration_s * SECOND), self._step):
            if kmh is not None:
                self._push(topics.VEHICLE, VehicleState(stamp, kmh / 3.6, **signals))
            if camera:
                faces = (
                    FaceObservation("driver", **driver),
                    FaceObservation("front_passenger", **passenger),
                )
                seen = CameraObservation(stamp, "cabin", camera, faces if camera == "ok" else ())
                self._push(topics.observation("cabin"), seen)
            if hands:
                both = Hand("left", **hands[0]), Hand("right", **hands[1])
                self._push(topics.HANDS, Hands(stamp, "driver", both))
            for seat, bpm in (("driver", pulse), ("front_passenger", passenger_pulse)):
                if bpm is not None and stamp % SECOND < self._step:
                    self._push(topics.vitals(seat), Vitals(stamp, seat, bpm, (), contact, breaths))
            self._now = stamp + self._step
            self._outputs += self._runner.advance(self._now)
        return self

    def jump(self, by_s):
        self._now += by_s * SECOND
        self._outputs += self._runner.advance(self._now)
        return self

    def acknowledge(self, kind=""):
        self._push(topics.ACKNOWLEDGEMENTS, Acknowledgement(self._now, "driver", kind))
        return self

    @property
    def raised(self):
        """(seat, kind, when), in order."""
        alerts = (one for one in self._outputs if isinstance(one, Alert))
        firsts = dict.fromkeys((one.seat, one.kind, one.start) for one in alerts)
        return [(seat, kind, round(seconds(start), 1)) for seat, kind, start in firsts]

    @property
    def kinds(self):
        return [kind for _, kind, _ in self.raised]

    def seat(self, name="driver"):
        state = next(one for one in reversed(self._outputs) if isinstance(one, CabinState))
        return next(seat for seat in state.seats if seat.seat == name)

    def active(self, name="driver"):
        return {alert.kind: alert for alert in self.seat(name).alerts}

    def _push(self, topic, sample):
        self._outputs += self._runner.push(topic, sample)
