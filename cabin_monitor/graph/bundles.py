"""Which bundle serves which seat of a rig, and whether it fits."""

from functools import cache
from pathlib import Path

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.samples import Kind
from cabin_monitor.estimators.bundle import SHIPPED, Bundle
from cabin_monitor.estimators.channels import CHANNELS, modalities_within_reach
from cabin_monitor.estimators.settings import EstimatorSettings
from cabin_monitor.graph.rig import LEARNED, Rig


def settings_of(rig: Rig, kind: Kind) -> EstimatorSettings:
    settings: EstimatorSettings = getattr(rig, kind)
    return settings


@cache
def _shipped(kind: Kind) -> Bundle:
    return Bundle(SHIPPED / kind)


def folders(rig: Rig, kind: Kind) -> dict[str, Path]:
    """By seat. It opens no user's bundle: a recording must replay without one."""
    found = {}
    for sensors in rig.seat_sensors():
        choice, reach = (
            settings_of(rig, kind).choice_for(sensors.seat),
            modalities_within_reach(sensors),
        )
        if isinstance(choice, Path):
            if reach:
                found[sensors.seat] = choice
        elif choice and reach and _shipped(kind).card.best_within(reach):
            found[sensors.seat] = SHIPPED / kind
    return found


def open_bundles(rig: Rig, kind: Kind) -> dict[str, Bundle]:
    """By seat. A bundle must fit each seat that names it, and some seat if none does."""
    settings, served = settings_of(rig, kind), folders(rig, kind)
    reach = {sensors.seat: modalities_within_reach(sensors) for sensors in rig.seat_sensors()}
    demands = [(path, [seat]) for seat, path in settings.seats.items() if isinstance(path, Path)]
    if isinstance(settings.bundle, Path):
        demands.append((settings.bundle, list(rig.seats)))
    opened = {folder: open_bundle(folder, kind) for folder in {*served.values(), *dict(demands)}}
    for folder, seats in demands:
        card = opened[folder].card
        if not any(card.best_within(reach[seat]) for seat in seats):
            offered = ", ".join(sorted(set().union(*(reach[seat] for seat in seats)))) or "nothing"
            where = f"seat {seats[0]}" if len(seats) == 1 else "no seat has that; the rig"
            raise InputError(
                f"{folder} does not fit the rig: it needs {card.needs()}, and {where} has {offered}"
            )
    return {seat: opened[folder] for seat, folder in served.items()}


def fingerprints(rig: Rig) -> list[str]:
    """Also refuses a bundle that is damaged or does not fit."""
    bundles = [one for kind in LEARNED for one in open_bundles(rig, kind).values()]
    return sorted({f"{one.card.kind}/card.json:{one.fingerprint}" for one in bundles})


def open_bundle(folder: Path, kind: Kind) -> Bundle:
    bundle = Bundle(folder)
    card = bundle.card
    if card.kind is not kind:
        raise InputError(f"{folder} estimates {card.kind}, not {kind}")
    for modality, names in card.inputs.channels.items():
        if strange := [name for name in names if name not in CHANNELS.get(modality, ())]:
            raise InputError(f"{folder} does not fit the rig: no sensor gives {strange[0]}")
    for name in card.files:
        bundle.read(name)
    return bundle
