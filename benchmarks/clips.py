"""Replays every video under a folder with no rig, and prints what was raised and measured."""

import argparse
import tempfile
from pathlib import Path

from cabin_monitor.replay.drive import DriveFiles, open_drive
from cabin_monitor.replay.offline import replay


def videos_under(folder: Path) -> list[Path]:
    found = (path for path in folder.rglob("*") if path.suffix in {".mp4", ".mkv", ".gif"})
    return sorted(found, key=lambda path: path.name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    for video in videos_under(parser.parse_args().folder):
        with tempfile.TemporaryDirectory() as out:
            seats = replay(open_drive(DriveFiles(video)), Path(out))["seats"]
        print(video.name)
        for name, seat in seats.items():
            if seat["alerts"] or seat["coverage"]["face"]:
                print(
                    f"  {name}: {', '.join(seat['alerts']) or 'no alert'};",
                    f"longest {seat['longest_s']}; seen {seat['coverage']}",
                )


if __name__ == "__main__":
    main()
