"""The alert stage's node, with the service that acknowledges alerts."""

from typing import Any

from cabin_monitor.core.samples import Acknowledgement, CabinState, Sample
from cabin_monitor.graph import topics
from cabin_monitor.graph.specs import StageSpec, message_type_of
from cabin_monitor.ros.graph_node import Surroundings
from cabin_monitor.ros.runtime import message_class
from cabin_monitor.ros.stage_node import StageNode

_TYPE = message_type_of(Acknowledgement)


class AlertNode(StageNode):
    def __init__(self, spec: StageSpec, around: Surroundings) -> None:
        super().__init__(spec, around)
        self._state = CabinState(0, ())
        # Through a topic, so that the recorder has it and a replay does the same.
        name = topics.in_namespace(topics.ACKNOWLEDGEMENTS)
        self._acknowledgements = self.create_publisher(message_class(_TYPE), name, 10)
        service = message_class("cabin_monitor_msgs/srv/Acknowledge")
        self.create_service(service, topics.in_namespace(topics.ACKNOWLEDGE), self._acknowledge)

    def emit(self, sample: Sample) -> None:
        if isinstance(sample, CabinState):
            self._state = sample
        super().emit(sample)

    def _acknowledge(self, request: Any, response: Any) -> Any:
        alerts = (alert for seat in self._state.seats for alert in seat.alerts)
        kinds = [a.kind for a in alerts if a.seat == request.seat and request.kind in {"", a.kind}]
        response.success = bool(kinds)
        response.message = (
            f"acknowledged {', '.join(kinds)}" if kinds else "no such alert is active"
        )
        if kinds:
            note = Acknowledgement(self.now(), request.seat, request.kind)
            self._acknowledgements.publish(self.codec.encode(note, _TYPE))
        return response
