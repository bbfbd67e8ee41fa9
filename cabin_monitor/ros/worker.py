"""Keeps slow work, such as the models and the disk, off the executor's thread."""

import threading
from collections import deque
from collections.abc import Callable

Job = Callable[[], None]


class Worker:
    """When more than `room` jobs wait, the oldest is skipped. Small jobs go first, all of them."""

    def __init__(self, room: int) -> None:
        self.skipped = 0
        self._jobs: deque[Job] = deque(maxlen=room)
        self._small_jobs: deque[Job] = deque(maxlen=1000)
        self._changed = threading.Condition()
        self._stopping = False
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    @property
    def is_alive(self) -> bool:
        return self._thread.is_alive()

    def offer(self, job: Job, *, small: bool = False) -> None:
        with self._changed:
            self.skipped += not small and len(self._jobs) == self._jobs.maxlen
            (self._small_jobs if small else self._jobs).append(job)
            self._changed.notify()

    def stop(self) -> None:
        """Finishes the jobs that wait."""
        with self._changed:
            self._stopping = True
            self._changed.notify()
        self._thread.join()

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._small_jobs or self._jobs or self._stopping)
                if not (waiting := self._small_jobs or self._jobs):
                    return
                job = waiting.popleft()
            job()
