"""Runs one task per drive or file: here, on this machine's cores, or on a Dask cluster."""

import multiprocessing
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from cabin_monitor.core.errors import InputError, one_line
from cabin_monitor.core.pixels import keep_opencv_to_one_thread

Item = TypeVar("Item")
Result = TypeVar("Result")
_DIED = "its worker process died"


class Failure(NamedTuple):
    cause: str


@dataclass(frozen=True)
class Fleet:
    workers: int | None = None  # None: every core
    cluster: str | None = None  # the address of a Dask scheduler

    def run(
        self, task: Callable[[Item], Result], items: Sequence[Item]
    ) -> Iterator[tuple[int, Result | Failure]]:
        """Each item's place and outcome, as they finish. One that fails stops no other."""
        workers = min(self.workers or len(os.sched_getaffinity(0)), len(items))
        if self.cluster:
            return _on_cluster(self.cluster, task, items)
        if workers > 1:
            return _in_processes(workers, task, items)
        return ((place, _guarded(task, item)) for place, item in enumerate(items))

    def every(
        self,
        task: Callable[[Item], Result],
        items: Sequence[Item],
        progress: Callable[[float], None],
    ) -> list[Result]:
        """The results in the items' order. Failures are raised together, once the rest are done."""
        results, failures = {}, {}
        progress(0)
        for count, (place, outcome) in enumerate(self.run(task, items), start=1):
            if isinstance(outcome, Failure):
                failures[place] = outcome.cause
            else:
                results[place] = outcome
            progress(count / len(items))
        if failures:
            raise InputError("; ".join(dict.fromkeys(failures[n] for n in sorted(failures))))
        return [results[place] for place in range(len(items))]


def rig_for_workers(rig: str | None) -> str | None:
    """A cluster's workers start in a folder of their own."""
    return str(Path(rig).absolute()) if rig and Path(rig).exists() else rig


def _guarded(task: Callable[[Item], Result], item: Item) -> Result | Failure:
    try:
        return task(item)
    except (InputError, OSError) as error:
        return Failure(one_line(error))
    except Exception as error:  # A damaged file can surface as any error of any library.
        return Failure(repr(error))


def _in_processes(
    workers: int, task: Callable[[Item], Result], items: Sequence[Item]
) -> Iterator[tuple[int, Result | Failure]]:
    left, width = list(range(len(items))), workers
    while left:
        # After a death, one item runs alone, which shows whether it was the cause.
        batch, done = left if width > 1 else left[:1], set()
        pool = ProcessPoolExecutor(
            width, multiprocessing.get_context("spawn"), keep_opencv_to_one_thread
        )
        try:
            futures = {pool.submit(_guarded, task, items[place]): place for place in batch}
            for future in as_completed(futures):
                died = isinstance(future.exception(), BrokenExecutor)
                if width == 1 or not died:
                    done.add(futures[future])
                    yield futures[future], Failure(_DIED) if died else future.result()
        finally:
            if len(done) < len(batch):
                for process in multiprocessing.active_children():
                    process.terminate()
            pool.shutdown(cancel_futures=True)
        left, width = [p for p in left if p not in done], workers if width == 1 else 1


def _on_cluster(
    address: str, task: Callable[[Item], Result], items: Sequence[Item]
) -> Iterator[tuple[int, Result | Failure]]:
    try:
        import distributed
    except ImportError as error:
        raise InputError("--cluster needs Dask: in a clone, pip install '.[cluster]'") from error
    dask: Any = distributed
    try:
        client = dask.Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from error
    with client:
        futures = {client.submit(_guarded, task, one, pure=False): n for n, one in enumerate(items)}
        for future in dask.as_completed(futures):
            try:
                outcome = future.result()
            except dask.KilledWorker:  # Dask has tried it on other workers by now.
                outcome = Failure(_DIED)
            yield futures[future], outcome
