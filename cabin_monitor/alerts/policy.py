"""The shape of the alert policy. Its values live in `config/policy.yaml` alone."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PlainSerializer, model_validator

from cabin_monitor.core.resources import shipped
from cabin_monitor.core.samples import Level
from cabin_monitor.core.settings import Settings, read_yaml
from cabin_monitor.core.stamps import nanoseconds


def _level(word: object) -> Level:
    if isinstance(word, Level):
        return word
    if str(word).upper() not in Level.__members__:
        raise ValueError("must be notice, warning or critical")
    return Level[str(word).upper()]


LevelName = Annotated[
    Level, BeforeValidator(_level), PlainSerializer(lambda level: level.name.lower())
]
Duration = Annotated[float, Field(gt=0, le=3600)]
Amount = Annotated[float, Field(ge=0)]


class Rung(Settings):
    after_s: Duration
    level: LevelName

    def reached(self, duration: int) -> bool:
        return duration >= nanoseconds(self.after_s)


class SpeedPolicy(Settings):
    hysteresis_kmh: Amount
    expire_s: Duration


class EyesClosedPolicy(Settings):
    min_speed_kmh: Amount
    microsleep: Rung
    sleep: Rung
    unresponsive: Rung
    bridge_s: Duration
    clear_s: Duration

    @model_validator(mode="after")
    def _escalates(self) -> Self:
        if not self.microsleep.after_s <= self.sleep.after_s <= self.unresponsive.after_s:
            raise ValueError("microsleep, sleep and unresponsive must come in that order")
        return self


class DistractionPolicy(Settings):
    min_speed_kmh: Amount
    long_glance: Rung
    accumulated_s: Duration
    window_s: Duration
    unresponsive: Rung
    bridge_s: Duration
    clear_s: Duration
    clear_accumulated_s: Duration
    indicated_glance_s: Amount


class YawnPolicy(Settings):
    min_speed_kmh: Amount
    mouth_wide: Rung


class RatePolicy(Settings):
    """Of beats or breaths a minute."""

    low_bpm: Amount
    high_bpm: Amount
    median_s: Duration
    beyond_limit: Rung
    gradual_level: LevelName
    sudden_bpm: Amount
    sudden_s: Duration
    far_low_bpm: Amount
    far_high_bpm: Amount
    hysteresis_bpm: Amount
    clear_s: Duration

    @model_validator(mode="after")
    def _leaves_a_normal_range(self) -> Self:
        if self.low_bpm + 2 * self.hysteresis_bpm >= self.high_bpm:
            raise ValueError("low_bpm must lie below high_bpm by more than twice hysteresis_bpm")
        return self


class RunPolicy(Settings):
    bpm: Amount
    beats: int = Field(ge=3, le=100)
    times_usual: Amount
    level: LevelName


class CollapsePolicy(Settings):
    no_beats_s: Duration
    slumped: Rung
    head_down_deg: Amount
    head_tilt_deg: Amount


class EstimatePolicy(Settings):
    min_speed_kmh: Amount = 0
    sustained: Rung
    clear_s: Duration


class PhonePolicy(Settings):
    min_speed_kmh: Amount
    in_use: Rung
    clear_s: Duration


class HandsOffPolicy(Settings):
    min_speed_kmh: Amount
    neither_hand: Rung
    prolonged: Rung
    clear_s: Duration


class DegradedPolicy(Settings):
    level: LevelName
    camera_s: Duration
    driver_eyes_s: Duration
    pulse_s: Duration
    speed_s: Duration


class Policy(Settings):
    version: Literal[1]
    speed: SpeedPolicy
    eyes_closed: EyesClosedPolicy
    distraction: DistractionPolicy
    yawn: YawnPolicy
    phone: PhonePolicy
    hands_off: HandsOffPolicy
    pulse: RatePolicy
    racing_run: RunPolicy
    collapse: CollapsePolicy
    breathing: RatePolicy
    irregular_rhythm: EstimatePolicy
    abnormal: EstimatePolicy
    stress: EstimatePolicy
    fatigue: EstimatePolicy
    degraded: DegradedPolicy

    @model_validator(mode="before")
    @classmethod
    def _over_the_defaults(cls, changes: Any) -> Any:
        return overlaid(read_yaml(shipped("config/policy.yaml")), changes)


def default_policy() -> Policy:
    return Policy.model_validate({})


def overlaid(base: Any, changes: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return base | {key: overlaid(base.get(key), value) for key, value in changes.items()}
