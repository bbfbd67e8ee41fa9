"""The one exception that users are meant to read."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


class InputError(Exception):
    """Something the user gave is missing or wrong; the message names the cause in one line."""


def one_line(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"{error.filename}: {error.strerror}"
    return " ".join(str(error).split())


@contextmanager
def exit_on_bad_input() -> Iterator[None]:
    """Ends the program with one line, and no traceback, on what a user can put right."""
    try:
        yield
    except (InputError, OSError) as error:
        print("error:", one_line(error), file=sys.stderr)
        sys.exit(2)
