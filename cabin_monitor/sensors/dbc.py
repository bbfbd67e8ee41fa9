"""Loads from a DBC file only the messages that are needed, so a flaw elsewhere does no harm."""

import re
from collections.abc import Collection
from pathlib import Path

import cantools
from cantools.database import Database, Message
from cantools.database.errors import UnsupportedDatabaseFormatError

from cabin_monitor.core.errors import InputError

_MESSAGE = re.compile(r"\s*BO_\s+(\d+)\s+(\w+)")
_ABOUT_A_MESSAGE = re.compile(r"\s*(?:SIG_VALTYPE_|SG_MUL_VAL_)\s+(\d+)\s")


def load_messages(path: Path, names: Collection[str]) -> dict[str, Message]:
    """Those of the names that the file has."""
    lines = path.read_text("cp1252", errors="replace").splitlines()
    blocks: dict[str, list[int]] = {}
    by_id: dict[str, list[int]] = {}
    block: list[int] = []
    for number, line in enumerate(lines):
        if match := _MESSAGE.match(line):
            block = blocks[match[2]] = by_id[match[1]] = [number]
        elif line.lstrip().startswith("SG_ "):
            block.append(number)
        elif match := _ABOUT_A_MESSAGE.match(line):
            by_id.get(match[1], []).append(number)
    if not blocks:
        raise InputError(f"{path} is not a DBC file: it has no line that begins with BO_")
    return {name: _parsed(path, lines, blocks[name]) for name in names if name in blocks}


def _parsed(path: Path, lines: list[str], block: list[int]) -> Message:
    try:
        text = "\n".join(lines[number] for number in block)
        database = cantools.database.load_string(text + "\n", "dbc")
    except UnsupportedDatabaseFormatError as error:
        cause = error.e_dbc
        place = min(getattr(cause, "line", 1), len(block)) - 1
        problem = "invalid syntax" if hasattr(cause, "line") else cause
        raise InputError(f"{path}, line {block[place] + 1}: {problem}") from error
    assert isinstance(database, Database)
    return database.messages[0]
