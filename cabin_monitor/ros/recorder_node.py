"""The recorders' nodes. A slow disk costs messages in the recording, and nothing else."""

from collections.abc import Callable, Iterator
from functools import partial

from cabin_monitor.core.samples import Frame, Sample, ThermalFrame
from cabin_monitor.graph.specs import RecorderSpec, Topic
from cabin_monitor.replay.bag_writer import Encoded
from cabin_monitor.replay.recorder import Recorder
from cabin_monitor.ros.graph_node import GraphNode, Surroundings
from cabin_monitor.ros.health import ERROR, OK, WARN, Health
from cabin_monitor.ros.worker import Worker

_MESSAGES_WAITING, _RAW_FRAMES_WAITING = 2000, 60


class RecorderNode(GraphNode):
    def __init__(self, spec: RecorderSpec, around: Surroundings) -> None:
        super().__init__(spec, around)
        self._recorder, self._worker = self._start(around)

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

    def _start(self, around: Surroundings) -> tuple[Recorder, Worker]:
        return Recorder.of_masked_drives(around.rig), Worker(_MESSAGES_WAITING)

    def _record(self, now: int, topic: Topic, decode: Callable[[], Sample | None]) -> None:
        if (sample := decode()) and sample.stamp >= 0:
            self._recorder.add(now, topic.name, sample)


class RawRecorderNode(RecorderNode):
    def take(self, topic: Topic, sample: Callable[[], Sample | None]) -> None:
        # Small messages overtake frames, so the time of recording is that of writing.
        self._worker.offer(
            lambda: self._record(self.now(), topic, sample),
            small=topic.kind not in {Frame, ThermalFrame},
        )

    def _start(self, around: Surroundings) -> tuple[Recorder, Worker]:
        from cabin_monitor.replay.raw_recorder import RawRecorder  # Loads OpenCV.

        settings = around.rig.recorder
        assert settings
        self.get_logger().warning(f"recording faces unmasked, in {settings.raw_folder}")
        return RawRecorder(self.spec.inputs, settings), Worker(_RAW_FRAMES_WAITING)

    def _decoded(self, topic: Topic, data: bytes) -> Sample:
        return Encoded(self.now(), data)
