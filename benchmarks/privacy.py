"""Masks on stills, identity after a swap, re-identification, and perception on swapped video."""

import argparse
import json
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.pixels import Array, Pixels
from cabin_monitor.core.samples import DRIVER, Eyes, FaceObservation
from cabin_monitor.graph import topics
from cabin_monitor.graph.anonymizers import identities_in, make_anonymizer, still_crowd
from cabin_monitor.privacy.masks import MASK_COLOUR
from cabin_monitor.privacy.reidentify import Query, best_match, reidentify
from cabin_monitor.privacy.settings import EscrowSettings, MaskSettings
from cabin_monitor.privacy.vault import Vault, read_private_key, write_private_key
from cabin_monitor.replay.anonymize.picture import SUFFIXES, read_picture
from cabin_monitor.replay.anonymize.run import anonymize
from cabin_monitor.replay.anonymize.session import Options, Session
from cabin_monitor.replay.drive import open_path
from cabin_monitor.replay.offline import samples_on
from clips import videos_under


def stills(given: argparse.Namespace) -> None:
    """FOLDER holds the WIDER photos; --labels is their labels.jsonl."""
    halves, shares = ([], []), []
    for number, line in enumerate(given.labels.read_text().splitlines()):
        photo = json.loads(line)
        (image,) = Session("", Options(), still=True).add(
            0, read_picture(given.folder / photo["path"])[1]
        )
        mask = (image == MASK_COLOUR).all(axis=2)
        halves[number % 2].extend(
            mask[y : y + h, x : x + w].mean() >= 0.9 for x, y, w, h in photo["boxes"]
        )
        shares.append(mask.mean())
    for name, covered in (
        ("all", [*halves[0], *halves[1]]),
        ("even photos, never developed on", halves[1]),
    ):
        print(f"{name}: {sum(covered)} of {len(covered)} faces covered ({np.mean(covered):.1%})")
    print(f"median share masked {np.median(shares):.0%}")


def main_face(image: Pixels) -> Array:
    identities = identities_in(image)
    return identities[0] if identities else np.full(128, np.nan)


def rank_one(probes: Array, gallery: Array, persons: Array) -> str:
    """Each photo against every other, as an attacker with the largest gallery would."""
    distances = np.nan_to_num(np.linalg.norm(probes[:, None] - gallery, axis=2), nan=9)
    np.fill_diagonal(distances, 10)
    seen = np.isfinite(probes[:, 0])
    return f"{(persons[distances.argmin(axis=1)] == persons)[seen].mean():.1%}"


def identity(given: argparse.Namespace) -> None:
    """FOLDER holds a folder of photos per person."""
    paths = sorted(path for path in given.folder.rglob("*") if path.suffix in SUFFIXES)
    persons, images = np.array([p.parent.name for p in paths]), [read_picture(p)[1] for p in paths]
    real = np.array([main_face(image) for image in images])
    print(f"chance {1 / len(set(persons)):.1%}; originals {rank_one(real, real, persons)}")

    def attack(name: str, swapped: Array) -> None:
        naive, informed = (rank_one(swapped, gallery, persons) for gallery in (real, swapped))
        print(f"{name}: rank-1 {naive}, and {informed} with the gallery swapped too")

    scans = [still_crowd(heads=True).scan(0, image, still=True) for image in images]
    settings = MaskSettings(mode="swap", surrogates=given.surrogates)
    with tempfile.TemporaryDirectory() as scratch:
        escrow = EscrowSettings(
            folder=Path(scratch), public_keys=[write_private_key(key := Path(scratch, "key"))]
        )

        def swap_all(changes: Iterator[dict], sealing: EscrowSettings | None = None) -> Array:
            outputs = []
            for number, (scan, change) in enumerate(zip(scans, changes, strict=False)):
                anonymizer = make_anonymizer(
                    str(number), settings.model_copy(update=change), sealing, offline=False
                )
                outputs += anonymizer.add(scan)
                anonymizer.finish()
            print(f"{np.mean([one.swapped > 0 for one in outputs]):.1%} swapped;", end=" ")
            return np.array([main_face(one.pixels) for one in outputs])

        swapped = swap_all(({"seed": n} for n in range(len(scans))), escrow)
        attack("random", swapped)
        for name, change in (
            ("one surrogate for all", {"seed": 0}),
            ("nearest", {"seed": 0, "choice": "nearest"}),
        ):
            alike = swap_all(change for _ in scans)
            attack(name, alike)
        with_the_key(Vault(Path(scratch)), read_private_key(key), swapped, real, persons)


def with_the_key(vault: Vault, key: object, swapped: Array, real: Array, persons: Array) -> None:
    """The candidates are everybody, by all their other photos."""
    answers, strangers, usable = [], [], np.isfinite(real[:, 0])
    for number in np.flatnonzero(np.isfinite(swapped[:, 0])):
        others = usable & (np.arange(len(real)) != number)
        candidates = {name: real[others & (persons == name)] for name in set(persons[others])}
        try:
            answer = reidentify(vault, key, Query(face=swapped[number]), candidates, "benchmark")
        except InputError:
            answers.append("no record")
            continue
        answers.append(
            "right" if answer.match == persons[number] else "wrong" if answer.match else "no match"
        )
        answer.distances.pop(persons[number], None)
        strangers.append(best_match(answer.distances) is not None)
    counts = ", ".join(f"{answers.count(kind)} {kind}" for kind in sorted(set(answers)))
    print(f"with the key: {counts}; false matches on strangers: {np.mean(strangers):.1%}")


def driver_in(video: Path) -> list[FaceObservation | None]:
    observations = samples_on(open_path(video), {topics.observation("cabin")})
    return [
        next((face for face in one.faces if face.seat == DRIVER), None) for _, one in observations
    ]


def perception(given: argparse.Namespace) -> None:
    """FOLDER holds cabin clips."""
    eyes, yaws = [], []
    for video in videos_under(given.folder):
        with tempfile.TemporaryDirectory() as scratch:
            masks = MaskSettings(mode="swap", surrogates=given.surrogates, seed=given.seed)
            anonymize(video, out := Path(scratch, video.name), Options(masks))
            pairs = [
                pair for pair in zip(driver_in(video), driver_in(out), strict=True) if all(pair)
            ]
        eyes += [(one.eyes, other.eyes) for one, other in pairs]
        yaws += [
            abs(camera_yaw(one) - camera_yaw(other)) for one, other in pairs if one.head_yaw_deg
        ]
    same = [one is other for one, other in eyes]
    seen = [one is other for one, other in eyes if one is not Eyes.UNOBSERVABLE]
    print(f"eye state: {np.mean(same):.1%} of {len(same)} frames")
    print(f"where the original's eyes are seen: {np.mean(seen):.1%} of {len(seen)}")
    print(Counter(f"{one} as {other}" for one, other in eyes))
    print(
        f"yaw: {np.nanmean(yaws):.1f}° off on average, {np.mean(np.array(yaws) <= 5):.1%} within 5°"
    )
    print(f"face kept: {np.isfinite(yaws).mean():.1%}")


def camera_yaw(face: FaceObservation) -> float:
    return np.nan if face.head_yaw_deg is None else face.head_yaw_deg + face.forward_yaw_deg


def main() -> None:
    parts = {part.__name__: part for part in (stills, identity, perception)}
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=" ".join(f"{n}: {p.__doc__}" for n, p in parts.items())
    )
    parser.add_argument("part", choices=parts)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--labels", type=Path)
    parser.add_argument("--surrogates", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    parts[given.part](given)


if __name__ == "__main__":
    main()
