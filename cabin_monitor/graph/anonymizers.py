"""Joins the face models to the anonymizer, which may not import them."""

from functools import cache, lru_cache
from pathlib import Path

from cabin_monitor.core.pixels import Array, Pixels
from cabin_monitor.core.samples import Head
from cabin_monitor.privacy.anonymizer import Anonymizer
from cabin_monitor.privacy.settings import EscrowSettings, MaskSettings
from cabin_monitor.privacy.surrogates import Surrogate, read_surrogates
from cabin_monitor.privacy.swap import Swapper
from cabin_monitor.privacy.witness import Witness
from cabin_monitor.vision.crowd import Crowd
from cabin_monitor.vision.identity import IdentityModel
from cabin_monitor.vision.mesh import MeshFitter
from cabin_monitor.vision.models import IDENTITY, ensure_models

_models = cache(ensure_models)


def make_crowd(*, heads: bool) -> Crowd:
    return Crowd(_models(), heads=heads)


def make_anonymizer(
    source: str, masks: MaskSettings, escrow: EscrowSettings | None, *, offline: bool
) -> Anonymizer:
    swapper = None
    if masks.mode == "swap":
        given = surrogates_in(masks.surrogates) if masks.surrogates else []
        swapper = Swapper(masks, MeshFitter(_models()).refit, given)
    witness = Witness(source, escrow, _identity_model().embed) if escrow else None
    return Anonymizer(masks, offline=offline, swapper=swapper, witness=witness)


def prepare(masks: MaskSettings, escrow: EscrowSettings | None) -> None:
    """Fetches the models and refuses a wrong folder of surrogates, before any work starts."""
    make_anonymizer("", masks, escrow, offline=False).finish()


@lru_cache(maxsize=1)
def surrogates_in(folder: Path) -> list[Surrogate]:
    return read_surrogates(folder, heads_in)


def heads_in(image: Pixels) -> tuple[Head, ...]:
    return still_crowd(heads=True).scan(0, image, still=True).heads


def masked_still(image: Pixels) -> Pixels:
    scanned = still_crowd(heads=False).scan(0, image, still=True)
    return Anonymizer(MaskSettings(), offline=False).add(scanned)[0].pixels


def identities_in(image: Pixels) -> list[Array]:
    """Of each face in a photograph, the largest first."""
    heads = sorted(heads_in(image), key=lambda head: -head.box.size)
    return [_identity_model().embed(image, head.points) for head in heads]


@cache
def still_crowd(*, heads: bool) -> Crowd:
    """Stills leave nothing behind in it, so one serves them all."""
    return make_crowd(heads=heads)


@cache
def _identity_model() -> IdentityModel:
    return IdentityModel(_models(None, (IDENTITY,)))
