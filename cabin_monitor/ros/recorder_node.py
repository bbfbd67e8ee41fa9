"""The recorder's node. A slow disk costs messages in the recording, and nothing else."""

from collections.abc import Callable, Iterator
from functools import partial

from cabin_monitor.core.samples import Sample
from cabin_monitor.graph.specs import RecorderSpec, Topic
from cabin_monitor.replay.recorder import Recorder
from cabin_monitor.ros.graph_node import GraphNode, Surroundings
from cabin_monitor.ros.health import ERROR, OK, WARN, Health
from cabin_monitor.ros.worker import Worker

_MESSAGES_WAITING = 2000


class RecorderNode(GraphNode):
    def __init__(self, spec: RecorderSpec, around: Surroundings) -> None:
        super().__init__(spec, around)
        assert around.rig.recorder
        self._recorder = Recorder(around.rig, around.rig.recorder)
        self._worker = Worker(_MESSAGES_WAITING)

    def take(self, topic: Topic, sample: Callable[[], Sample | None]) -> None:
        self._worker.offer(partial(self._record, self.now(), topic, sample))

    def finish(self) -> None:
        self._worker.stop()
        self._recorder.close()

    def health(self) -> Iterator[Health]:
        problem = self._recorder.problem if self._worker.is_alive else "the recorder has failed"
        level, message = (WARN, "the disk was too slow") if self._worker.skipped else (OK, "ok")
        yield Health(
            "disk",
            ERROR if problem else level,
            problem or message,
            {"skipped": self._worker.skipped},
        )

    def _record(self, now: int, topic: Topic, decode: Callable[[], Sample | None]) -> None:
        if (sample := decode()) and sample.stamp >= 0:
            self._recorder.add(now, topic.name, sample)
