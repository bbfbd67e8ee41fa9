"""A model bundle: a folder of ONNX files, and the card that says what they may be used for."""

import hashlib
import json
from collections.abc import Collection
from pathlib import Path
from typing import Any, Generic, Literal, Self, TypeVar

from pydantic import Field, model_validator

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.samples import Kind
from cabin_monitor.core.settings import Settings, validated
from cabin_monitor.estimators.features import FeatureSpec

CARD = "card.json"
SHIPPED = Path(__file__).with_name("bundles")
MODEL, BACKBONE = "model.onnx", "backbone.onnx"
WEIGHTS = "weights.safetensors"  # for adapting the bundle to one person
RHYTHM, BLINKS = SHIPPED / "rhythm" / MODEL, SHIPPED / "blinks" / MODEL
LEAST_AUC = 0.7  # Below this, a set of modalities is too little evidence.
Range = tuple[float, float]


class Combination(Settings):
    """How the model did on people it had not seen, given only these modalities."""

    modalities: tuple[str, ...]
    auc: float
    balanced_accuracy: float
    scale: float  # Calibrated logits are scale * logits + bias.
    bias: tuple[float, ...]
    threshold: float
    recall_at_threshold: float


class Card(Settings):
    version: Literal[1] = 1
    kind: Kind
    software_version: str
    classes: tuple[str, ...] = Field(min_length=2)
    alerting: tuple[str, ...]  # the classes that call for an alert
    inputs: FeatureSpec
    ranges: dict[str, dict[str, Range]]  # per channel and statistic, as seen in training
    combinations: tuple[Combination, ...]
    least_auc: float = LEAST_AUC
    simulated: bool  # Trained away from a real road, so it raises a notice at most.
    method: dict[str, Any]
    training_data: str
    scores: dict[str, Any]
    limits: str
    files: dict[str, str]  # SHA-256 by name

    def best_within(self, modalities: Collection[str]) -> Combination | None:
        """The fullest combination that is evidence enough and needs only these."""
        usable = (
            one
            for one in self.combinations
            if one.auc >= self.least_auc and all(name in modalities for name in one.modalities)
        )
        return max(usable, key=lambda one: (len(one.modalities), one.auc), default=None)

    def needs(self) -> str:
        """The smallest combinations that are evidence enough, in words."""
        usable = [one.modalities for one in self.combinations if one.auc >= self.least_auc]
        least = [one for one in usable if not any(set(other) < set(one) for other in usable)]
        return ", or ".join(" and ".join(one) for one in least) or "better training data"

    @model_validator(mode="after")
    def _hangs_together(self) -> Self:
        for one in self.combinations:
            if len(one.bias) != len(self.classes) or set(one.modalities) - set(
                self.inputs.channels
            ):
                raise ValueError("its combinations do not match its classes and inputs")
        return self


AnyCard = TypeVar("AnyCard", bound=Settings)


def read_card(folder: Path) -> Any:
    path = folder / CARD
    if not path.is_file():
        raise InputError(f"{folder} is not a model bundle: it has no {CARD}")
    try:
        content = json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path} is damaged: {error}") from error
    if not isinstance(content, dict):
        raise InputError(f"{path} is damaged: it is not a card")
    if content.get("version", 1) != 1:
        raise InputError(f"{folder} needs cabin_monitor {content.get('software_version')}")
    return content


class BundleOf(Generic[AnyCard]):
    def __init__(self, folder: Path, kind: type[AnyCard]) -> None:
        self.folder, path, content = folder, folder / CARD, read_card(folder)
        self.card = validated(kind, content, path)
        self._files: dict[str, str] = content["files"]
        self.fingerprint = digest(path.read_bytes())

    def read(self, name: str) -> bytes:
        path = self.folder / name
        if not path.is_file() or digest(content := path.read_bytes()) != self._files.get(name):
            raise InputError(f"{path} is missing or damaged: it does not match the bundle's card")
        return content


class Bundle(BundleOf[Card]):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder, Card)


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
