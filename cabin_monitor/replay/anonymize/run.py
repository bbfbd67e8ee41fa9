"""Anonymizes a file or a folder. The output gets its name only when it is whole."""

import base64
import shutil
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.files import replacing
from cabin_monitor.graph.anonymizers import prepare
from cabin_monitor.replay.anonymize import picture, video
from cabin_monitor.replay.anonymize.session import Options, Outcome
from cabin_monitor.replay.fleet import Failure, Fleet
from cabin_monitor.replay.pages import render_page

Progress = Callable[[float], None]
_BAGS = {".mcap", ".db3", ".bag"}


def anonymize(
    source: Path,
    out: Path,
    options: Options | None = None,
    fleet: Fleet | None = None,
    progress: Progress = lambda _: None,
) -> Outcome:
    options = options or Options()
    if not source.exists():
        raise InputError(f"{source}: no such file or folder")
    if out.exists() or out.is_symlink():
        raise InputError(f"{out} exists already; give another name")
    if source.resolve() in out.resolve().parents:
        raise InputError(f"{out} lies inside the input, which is never written to")
    prepare(options.masks, options.escrow)
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".anonymizing-", dir=out.parent) as scratch:
        draft = Path(scratch, out.name).absolute()
        if source.is_dir() and not _is_bag_folder(source):
            outcome = _folder(source, draft, options, fleet or Fleet(), progress)
        else:
            outcome = _one(source, draft, source.name, options, progress)
        draft.rename(out)
    return outcome


def write_audit(path: Path, title: str, outcome: Outcome) -> None:
    doubts = sorted(outcome.doubts, key=lambda one: -one.level)
    pictures = [(one, base64.b64encode(one.jpeg).decode()) for one in doubts]
    with replacing(path) as draft:
        page = render_page("audit", title=title, outcome=outcome, pictures=pictures)
        draft.write_text(page, "utf-8")


def _one(path: Path, out: Path, name: str, options: Options, progress: Progress) -> Outcome:
    out.parent.mkdir(parents=True, exist_ok=True)
    if path.is_dir() or path.suffix.lower() in _BAGS:
        from cabin_monitor.replay.anonymize.bag import anonymize_bag  # Loads the ROS types.

        return anonymize_bag(path, out, name, options, progress)
    if path.suffix.lower() in picture.SUFFIXES:
        return picture.anonymize_picture(path, out, name, options)
    return video.anonymize_video(path, out, name, options, progress)


def _within(source: Path, out: Path, options: Options, name: Path) -> Outcome:
    target = out / (name.with_name(f"{name.name}.mcap") if name.suffix == ".bag" else name)
    try:
        return _one(source / name, target, str(name), options, lambda _: None)
    except BaseException:
        if target.is_file():
            target.unlink()
        raise


def _folder(source: Path, out: Path, options: Options, fleet: Fleet, progress: Progress) -> Outcome:
    names = [path.relative_to(source) for path in _contents(source)]
    known = {*picture.SUFFIXES, *video.CODECS, *_BAGS}
    wanted = [name for name in names if name.suffix.lower() in known or (source / name).is_dir()]
    if not wanted:
        raise InputError(f"{source} holds no picture, video or bag")
    total, task = Outcome(), partial(_within, source.absolute(), out, options)
    out.mkdir()
    for count, (place, outcome) in enumerate(fleet.run(task, wanted), start=1):
        if isinstance(outcome, Failure):
            shutil.rmtree(out / wanted[place], ignore_errors=True)
            total.failures.append(outcome.cause)
        else:
            total.merge(outcome)
        progress(count / len(wanted))
    if len(total.failures) == len(wanted):
        raise InputError(total.failures[0])
    if others := sorted(set(names) - set(wanted)):
        total.notes.append(f"Left out {len(others)} files of other kinds, such as {others[0]}.")
    return total


def _contents(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.is_dir() and not _is_bag_folder(path):
            yield from () if path.is_symlink() else _contents(path)
        elif not path.name.startswith("."):
            yield path


def _is_bag_folder(folder: Path) -> bool:
    return (folder / "metadata.yaml").is_file() or (folder / "part_0000.mcap").is_file()
