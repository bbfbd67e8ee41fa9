"""A live sensor or actuator, and the loop that brings it back after a fault."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from cabin_monitor.core.samples import Sample

_FIRST_RETRY_S, _LONGEST_RETRY_S = 0.25, 4.0


@dataclass
class Link:
    """A device's way to the graph."""

    send: Callable[[Sample], None]
    now: Callable[[], int]  # For stamps. Timeouts use steady time, which cannot jump.
    stopping: threading.Event = field(default_factory=threading.Event)
    problem: str = "not opened yet"

    def emit(self, sample: Sample) -> None:
        self.problem = ""
        self.send(sample)


class Device:
    def serve(self, link: Link) -> None:
        """Opens, streams until `link.stopping` and closes. Raises on a fault."""
        raise NotImplementedError

    def receive(self, sample: Any) -> None:
        """Takes a command; called from another thread."""


def keep_serving(device: Device, link: Link) -> None:
    wait_s = _FIRST_RETRY_S
    while not link.stopping.is_set():
        began = time.monotonic()
        try:
            device.serve(link)
        except Exception as error:  # Each driver library has errors of its own.
            link.problem = str(error) or type(error).__name__
        if time.monotonic() - began > 5 * _LONGEST_RETRY_S:
            wait_s = _FIRST_RETRY_S
        link.stopping.wait(wait_s)
        wait_s = min(wait_s * 2, _LONGEST_RETRY_S)
