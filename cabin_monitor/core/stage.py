"""What every step of the graph looks like to its runner."""

from collections.abc import Iterable
from typing import Any

from cabin_monitor.core.samples import Sample


class Stage:
    """Samples in, samples out. A stage reads stamps, never a clock, and imports no ROS."""

    def receive(self, source: str, sample: Any) -> Iterable[Sample]:
        """Takes the next sample of the input named `source`."""
        raise NotImplementedError

    def tick(self, now: int) -> Iterable[Sample]:
        """Called on a grid of stamps, whether or not anything arrives."""
        return ()

    def finish(self, now: int) -> Iterable[Sample]:
        """The drive is over, or the clock jumped back: give up whatever is still held."""
        return ()
