"""Keeps the models off the executor's thread."""

import threading
from collections import deque
from collections.abc import Callable

_FRAMES_WAITING = 2


class FrameWorker:
    """Works on frames in a thread of its own. When it falls behind, the newest frames win."""

    def __init__(self, work: Callable[[bytes], None]) -> None:
        self.skipped = 0
        self._work = work
        self._waiting: deque[bytes] = deque(maxlen=_FRAMES_WAITING)
        self._changed = threading.Condition()
        self._stopping = False
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def offer(self, data: bytes) -> None:
        with self._changed:
            self.skipped += len(self._waiting) == _FRAMES_WAITING
            self._waiting.append(data)
            self._changed.notify()

    def stop(self) -> None:
        with self._changed:
            self._stopping = True
            self._changed.notify()
        self._thread.join()

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._stopping)
                if self._stopping:
                    return
                data = self._waiting.popleft()
            self._work(data)
