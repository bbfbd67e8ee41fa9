"""Every switch of IC3M. The paper's method and its baselines are settings of them."""

from typing import Literal

from pydantic import Field

from cabin_monitor.core.settings import Settings


class Recipe(Settings):
    # From the paper
    thresholds: Literal["adaptive", "flexmatch", "fixed", "none"] = "none"  # eq. 5 to 9
    base_threshold: float = Field(0.95, gt=0, le=1)
    highest_threshold: float = Field(0.95, gt=0, le=1)
    pseudo_label_weight: float = Field(1, ge=0)
    contrastive_weight: float = Field(0, ge=0)  # eq. 10 and 11
    temperature: float = Field(0.05, gt=0)
    fill: Literal["reconstruct", "mean", "zero"] = "reconstruct"  # eq. 14 and 15
    components: int = Field(4, ge=1)
    agreement_weight: float = Field(1, ge=0)  # the lambda of eq. 18
    meta: bool = False
    # Beyond it
    pretraining_steps: int = Field(0, ge=0)
    modality_dropout: float = Field(0.2, ge=0, lt=1)
    neighbours_s: float = Field(0, ge=0)  # An unlabelled window this near a label takes it.
    class_balance: float = Field(0.6, ge=0, le=1)
    # Sizes
    embedding: int = Field(12, ge=2)
    hidden: int = Field(32, ge=2)
    steps: int = Field(600, ge=1)
    batch: int = Field(128, ge=2)
    learning_rate: float = Field(0.004, gt=0)
    weight_decay: float = Field(0.3, ge=0)
    noise: float = Field(0.6, ge=0)  # of the strong view


# For labels that are spot checks of single windows. Those drawn around events end where they do.
SPOT_CHECKS = {"neighbours_s": 30}
_PUBLISHED = {"modality_dropout": 0, "neighbours_s": 0, "pretraining_steps": 0}
_UNFILLED = _PUBLISHED | {"fill": "zero", "contrastive_weight": 0, "meta": False}
METHODS: dict[str, dict[str, object]] = {
    "default": {},
    "ic3m": _PUBLISHED | {"thresholds": "adaptive", "contrastive_weight": 0.1, "meta": True},
    "flexmatch": _UNFILLED | {"thresholds": "flexmatch"},
    "fixmatch": _UNFILLED | {"thresholds": "fixed"},
    "supervised": _UNFILLED | {"thresholds": "none"},
}
