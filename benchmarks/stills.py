"""Head yaw and eye state on photographs, at the defaults that a first frame gets."""

import argparse
import csv
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from cabin_monitor.core.pixels import Pixels
from cabin_monitor.vision.detector import FaceDetector, whole_image
from cabin_monitor.vision.mesh import LEFT_EYE_CORNERS, RIGHT_EYE_CORNERS, Mesh, MeshFitter
from cabin_monitor.vision.models import ensure_models
from cabin_monitor.vision.occupant import Occupant
from cabin_monitor.vision.reading import FaceReader
from cabin_monitor.vision.scanner import MAYBE_A_FACE
from cabin_monitor.vision.settings import FaceSettings

FITTING_PERSONS = range(1, 8)  # The turn gain was fitted on them.


class Stills:
    def __init__(self) -> None:
        models = ensure_models()
        self._detector, self._fitter = FaceDetector(models), MeshFitter(models)
        self._reader = FaceReader(models)

    def mesh(self, image: Pixels) -> Mesh | None:
        found = self._detector.detect(image, whole_image(image), MAYBE_A_FACE)
        return self._fitter.fit_detection(image, found[0]) if found else None

    def eyes(self, image: Pixels) -> str:
        if (mesh := self.mesh(image)) is None:
            return "no face"
        occupant = Occupant("driver", (0, 0), FaceSettings(), mirrored=False)
        return occupant.observe(0, self._reader.read(image, mesh), mesh.box).eyes.value


def rows_of(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def yaw_errors(stills: Stills, folder: Path) -> dict[str, list[float]]:
    """Within 45 degrees of pan, at every tilt. A face that is not found counts as yaw 0."""
    errors: dict[str, list[float]] = {"fitting persons": [], "held-out persons": []}
    for row in rows_of(folder / "labels.csv"):
        if abs(pan := int(row["pan"])) <= 45:
            mesh = stills.mesh(cv2.imread(str(folder / row["file"])))
            group = "fitting" if int(row["person"]) in FITTING_PERSONS else "held-out"
            errors[f"{group} persons"].append(abs((mesh.pose.yaw if mesh else 0) + pan))
    return errors


def eye_states(
    stills: Stills, rows: list[dict[str, str]], folder: Path
) -> Counter[tuple[str, str]]:
    counts: Counter[tuple[str, str]] = Counter()
    for row in rows:
        image = cv2.imread(str(folder / row["path"]))
        padded = cv2.copyMakeBorder(image, *[len(image) // 2] * 4, cv2.BORDER_CONSTANT)
        counts[row["label"], stills.eyes(padded)] += 1
    return counts


def lenses(colour: int, opacity: float) -> Callable[[Pixels, Mesh], Pixels]:
    def paint(image: Pixels, mesh: Mesh) -> Pixels:
        covered = image.copy()
        for corners in (LEFT_EYE_CORNERS, RIGHT_EYE_CORNERS):
            centre = mesh.points[corners, :2].mean(axis=0).round().astype(int).tolist()
            axes = round(mesh.box.size * 0.17), round(mesh.box.size * 0.12)
            cv2.ellipse(
                covered, centre, axes, mesh.pose.roll, 0, 360, (colour,) * 3, -1, cv2.LINE_AA
            )
        return cv2.addWeighted(covered, opacity, image, 1 - opacity, 0)

    return paint


def dimmed(light: float) -> Callable[[Pixels, Mesh], Pixels]:
    noise = np.random.default_rng(0)
    return lambda image, _: np.clip(
        image * light + noise.normal(0, 1.5, image.shape), 0, 255
    ).astype(np.uint8)


OBSTACLES = {
    "none": lambda image, _: image,
    "a fifth of the light": dimmed(0.2),
    "a thirtieth of the light": dimmed(1 / 30),
    "sunglasses": lenses(15, 0.95),
    "glare": lenses(250, 0.97),
}


def obstructed_eye_states(stills: Stills, folder: Path) -> dict[str, Counter[str]]:
    """Open eyes within 30 degrees of the camera, behind painted obstacles."""
    counts: dict[str, Counter[str]] = {name: Counter() for name in OBSTACLES}
    for row in rows_of(folder / "labels.csv"):
        if abs(int(row["pan"])) <= 30 and abs(int(row["tilt"])) <= 30:
            image = cv2.imread(str(folder / row["file"]))
            if mesh := stills.mesh(image):
                for name, obstruct in OBSTACLES.items():
                    counts[name][stills.eyes(obstruct(image, mesh))] += 1
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pointing04", type=Path, help="folder with labels.csv")
    parser.add_argument("--eyes", nargs=2, type=Path, metavar=("MANIFEST", "FOLDER"))
    given, stills = parser.parse_args(), Stills()
    groups = yaw_errors(stills, given.pointing04)
    groups["all"] = [error for errors in groups.values() for error in errors]
    for name, errors in groups.items():
        print(f"yaw, {name}: mean error {np.mean(errors):.1f} degrees on {len(errors)} photos")
    for name, states in obstructed_eye_states(stills, given.pointing04).items():
        print(f"open eyes, {name}: {dict(states)}")
    if given.eyes:
        rows = rows_of(given.eyes[0])
        for name, part in (("even rows", rows[::2]), ("odd rows", rows[1::2]), ("all", rows)):
            counts = eye_states(stills, part, given.eyes[1])
            right = sum(count for (label, state), count in counts.items() if label == state)
            print(f"eye state, {name}: {right / len(part):.1%} of {len(part)}; {dict(counts)}")


if __name__ == "__main__":
    main()
