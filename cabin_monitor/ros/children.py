"""The processes of the live graph."""

import logging
import os
import signal
import subprocess
import sys
import time
from collections.abc import Sequence

from cabin_monitor.ros.runtime import SUPERVISOR_VARIABLE

_RESPAWN_AFTER_S = 1
_STOP_WITHIN_S = 10
_log = logging.getLogger(__name__)


class Child:
    def __init__(self, name: str, module: str, arguments: Sequence[str]) -> None:
        self._name = name
        self._command = [sys.executable, "-m", module, *arguments]
        self._died: float | None = None
        self._process = self._start()

    @property
    def exit_code(self) -> int | None:
        return self._process.poll()

    def keep_alive(self) -> None:
        if self.exit_code is None:
            return
        if self._died is None:
            self._died = time.monotonic()
            _log.warning("process %s ended with code %s; restarting it", self._name, self.exit_code)
        elif time.monotonic() - self._died > _RESPAWN_AFTER_S:
            self._process, self._died = self._start(), None

    def stop(self) -> None:
        self._process.send_signal(signal.SIGTERM)
        try:
            self._process.wait(_STOP_WITHIN_S)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def _start(self) -> subprocess.Popen[bytes]:
        # In its own group, so that Ctrl-C reaches us alone and we stop the graph in order.
        environment = os.environ | {SUPERVISOR_VARIABLE: str(os.getpid())}
        return subprocess.Popen(
            self._command, env=environment, stdin=subprocess.DEVNULL, process_group=0
        )
