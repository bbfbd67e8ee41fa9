"""Damages real files at random, and reads each as the commands do. Only a clear error may come."""

import argparse
import logging
import random
import tempfile
import time
import traceback
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.resources import shipped
from cabin_monitor.core.samples import Kind
from cabin_monitor.estimators.bundle import SHIPPED, Bundle
from cabin_monitor.graph.rig import load_policy, load_profile, load_rig
from cabin_monitor.replay.contents import describe
from cabin_monitor.replay.labels import Labels
from cabin_monitor.sensors.dbc import load_messages

TOKENS = (b"nan", b"-1", b"1e999", b"9" * 30, b"\0", b"\xff\xff\xff\xff", b"\n", b'"', b"[", b"*a")
LARGEST_BYTES = 300_000


def readers(data: Path) -> dict[Path, Callable[[Path], object]]:
    inspected = [*data.glob("wearable_exports/*/*"), *data.glob("can/formats/*.[abt]*")]
    inspected += [*data.glob("rosbag2/talker*/talker*"), Path("test/formats/drive_1.mcap")]
    return {
        **{
            one: describe
            for one in inspected
            if one.is_file() and one.stat().st_size < LARGEST_BYTES
        },
        **dict.fromkeys(shipped("config/rigs").glob("*.yaml"), load_rig),
        shipped("config/policy.yaml"): load_policy,
        shipped("config/vehicles/rav4.yaml"): load_profile,
        shipped("config/vehicles/simulator.dbc"): lambda path: load_messages(path, ["MOTION"]),
        shipped("rosbags/events.csv"): lambda path: Labels(path, [path]),
        SHIPPED / Kind.STRESS / "card.json": lambda path: Bundle(path.parent),
    }


def damaged(content: bytes, rng: random.Random) -> bytes:
    for _ in range(rng.randint(1, 3)):
        # Most often near the start, where the headers are.
        at, length = int(len(content) * rng.random() ** 3), rng.choice((0, 1, 4, 40))
        patch = rng.choice((b"", rng.randbytes(length), rng.choice(TOKENS), content[at : at + 80]))
        content = content[:at] + patch + content[at + length :] * (rng.random() > 0.05)
    return content


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds wearable_exports, can and rosbag2")
    parser.add_argument("--rounds", type=int, default=100, help="per file")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    logging.disable()
    rng, outcomes, slowest_s = random.Random(given.seed), Counter(), 0.0
    for original, read in sorted(readers(given.data).items()):
        for _ in range(given.rounds):
            with tempfile.TemporaryDirectory() as scratch:
                (path := Path(scratch, original.name)).write_bytes(
                    damaged(original.read_bytes(), rng)
                )
                began, outcome = time.process_time(), "read"
                try:
                    read(path)
                except (InputError, OSError):
                    outcome = "refused"
                except Exception as error:
                    ours = [
                        one
                        for one in traceback.extract_tb(error.__traceback__)
                        if "cabin_monitor" in one.filename
                    ][-1]
                    outcome = f"{type(error).__name__} in {ours.filename}:{ours.lineno}"
                outcomes[outcome] += 1
                slowest_s = max(slowest_s, time.process_time() - began)
    print(*(f"{count} {name}" for name, count in outcomes.most_common()), sep="\n")
    print(f"the slowest took {slowest_s:.1f} s")


if __name__ == "__main__":
    main()
