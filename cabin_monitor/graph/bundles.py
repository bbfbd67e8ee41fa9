"""Which bundle serves which seat of a rig, and whether it fits."""

from functools import cache
from pathlib import Path

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.samples import DRIVER, Kind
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


def _reach(rig: Rig, kind: Kind) -> dict[str, set[str]]:
    """By seat, the modalities that its sensors can give to such a bundle."""
    if kind is Kind.FATIGUE:
        sensors = {"video": rig.camera_of(DRIVER), "thermal": rig.thermal, "voice": rig.audio}
        return {DRIVER: {name for name, sensor in sensors.items() if sensor}}
    return {sensors.seat: modalities_within_reach(sensors) for sensors in rig.seat_sensors()}


def folders(rig: Rig, kind: Kind) -> dict[str, Path]:
    """By seat. It opens no user's bundle: a recording must replay without one."""
    found = {}
    for seat, reach in _reach(rig, kind).items():
        choice = settings_of(rig, kind).choice_for(seat)
        if isinstance(choice, Path):
            if reach:
                found[seat] = choice
        elif choice and reach and _shipped(kind).card.best_within(reach):
            found[seat] = SHIPPED / kind
    return found


def open_bundles(rig: Rig, kind: Kind) -> dict[str, Bundle]:
    """By seat. A bundle must fit each seat that names it, and some seat if none does."""
    settings, served = settings_of(rig, kind), folders(rig, kind)
    reach = _reach(rig, kind)
    demands = [(path, [seat]) for seat, path in settings.seats.items() if isinstance(path, Path)]
    if isinstance(settings.bundle, Path):
        demands.append((settings.bundle, list(reach)))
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
    for modality, names in () if kind is Kind.FATIGUE else card.inputs.channels.items():
        if strange := [name for name in names if name not in CHANNELS.get(modality, ())]:
            raise InputError(f"{folder} does not fit the rig: no sensor gives {strange[0]}")
    for name in card.files:
        bundle.read(name)
    return bundle
