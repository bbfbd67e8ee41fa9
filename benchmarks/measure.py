"""What the benchmarks of speed share: footage, a process's cost, and the floor."""

import itertools
import os
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

COMMAND = [sys.executable, "-m", "cabin_monitor.cli"]


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float
    printed: str


def measured(*command: object) -> Cost:
    began = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True)
    printed = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    return Cost(time.perf_counter() - began, sum(usage[:2]), usage.ru_maxrss / 1024, printed)


def footage(clip: Path, size: tuple[int, int], rate_hz: int) -> Iterator[Any]:
    """The clip's frames at that size and rate, forwards and then back, so that they loop."""
    import cv2

    from cabin_monitor.sensors.video import VideoFile

    frames = [frame for frame in VideoFile(clip).frames() if frame.pixels is not None]
    count = round(frames[-1].stamp * rate_hz / 1e9)
    for n in itertools.chain(range(count), range(count - 2, 0, -1)):
        yield cv2.resize(frames[n * len(frames) // count].pixels, size)


def jpegs(clip: Path, size: tuple[int, int], rate_hz: int) -> list[bytes]:
    import cv2

    quality = [cv2.IMWRITE_JPEG_QUALITY, 85]
    return [cv2.imencode(".jpg", one, quality)[1].tobytes() for one in footage(clip, size, rate_hz)]


def time_the_floor() -> Counter[str]:
    """From now on, adds up the CPU seconds inside the models' and the image codecs' own calls."""
    from cabin_monitor.core.pixels import keep_opencv_to_one_thread

    keep_opencv_to_one_thread()

    import cv2
    from ai_edge_litert.interpreter import Interpreter

    from cabin_monitor.core.onnx import onnxruntime

    spent: Counter[str] = Counter()

    def timed(name: str, call: Callable[..., Any]) -> Callable[..., Any]:
        def run(*arguments: object) -> object:
            began = time.thread_time()
            result = call(*arguments)
            spent[name] += time.thread_time() - began
            return result

        return run

    Interpreter.invoke = timed("models", Interpreter.invoke)
    onnxruntime.InferenceSession.run = timed("models", onnxruntime.InferenceSession.run)
    cv2.imdecode, cv2.imencode = timed("decode", cv2.imdecode), timed("encode", cv2.imencode)
    return spent
