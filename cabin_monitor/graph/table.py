"""The one table of nodes, topics and processes. It drives both live and offline runs."""

from collections.abc import Iterator
from functools import partial

from cabin_monitor.alerts.stage import AlertStage
from cabin_monitor.core import samples
from cabin_monitor.core.shedding import Shed
from cabin_monitor.core.stamps import SECOND
from cabin_monitor.estimators import breathing
from cabin_monitor.estimators.windows import WindowStage
from cabin_monitor.graph import builders, topics
from cabin_monitor.graph.estimates import WINDOWS, estimate_nodes
from cabin_monitor.graph.fatigue import fatigue_nodes, sound_topic
from cabin_monitor.graph.hands import HANDS, hand_nodes
from cabin_monitor.graph.rig import Rig
from cabin_monitor.graph.specs import (
    ALERTS,
    COMPRESSED_IMAGE,
    ESTIMATORS,
    IMAGE,
    PERCEPTION,
    DeviceSpec,
    Mode,
    NodeSpec,
    RecorderSpec,
    StageSpec,
    Topic,
    message_type_of,
)
from cabin_monitor.sensors.pan import drive, schedule
from cabin_monitor.sensors.pan.servos import JointCommand, JointState
from cabin_monitor.sensors.pan.settings import PanSettings
from cabin_monitor.sensors.vehicle_profile import VehicleSettings

_HOP_S = 0.05  # from one node to the next


def graph_table(rig: Rig, mode: Mode) -> list[NodeSpec]:
    """Each node comes after those that feed it, but for the loop that steers a pan camera."""
    table = list(_monitoring(rig, mode))
    if rig.recorder and mode is Mode.LIVE:
        inputs = tuple(recorded_topics(rig))
        table.append(
            RecorderSpec(name="recorder", process=ESTIMATORS, settings=rig.recorder, inputs=inputs)
        )
        if rig.records_raw:
            of_devices = {t.name: t for s in table if isinstance(s, DeviceSpec) for t in s.outputs}
            table.append(
                RecorderSpec(
                    name="raw_recorder",
                    process=PERCEPTION,
                    settings=rig.recorder,
                    inputs=tuple(of_devices.get(t.name, t) for t in raw_topics(rig)),
                    raw=True,
                )
            )
    return table


def stages(rig: Rig, mode: Mode = Mode.OFFLINE) -> dict[str, StageSpec]:
    return {spec.name: spec for spec in graph_table(rig, mode) if isinstance(spec, StageSpec)}


def evidence_topics(rig: Rig) -> tuple[Topic, ...]:
    """All that the sensors contribute to an alert. It holds no pixels."""
    vehicle = Topic.of(topics.VEHICLE, samples.VehicleState, rig.lateness.vehicle_s)
    observations = [observation_topic(rig, camera) for camera in rig.cameras]
    return (*([vehicle] if rig.vehicle else []), *observations, *_vitals_topics(rig))


def sensor_topics(rig: Rig) -> list[Topic]:
    """What a raw recording must hold: all that the graph reads and cannot make by itself."""
    table = graph_table(rig, Mode.PLAYBACK)
    made = {topics.ACKNOWLEDGEMENTS} | {topic.name for spec in table for topic in spec.outputs}
    return list({t.name: t for spec in table for t in spec.inputs if t.name not in made}.values())


def raw_topics(rig: Rig) -> list[Topic]:
    """The sensors' topics, with those that only a bundle or its training reads."""
    thermal = [Topic(rig.thermal.topic, samples.ThermalFrame, IMAGE)] if rig.thermal else []
    sound = [sound_topic(rig, Mode.OFFLINE)] if rig.audio else []
    return list({topic.name: topic for topic in (*sensor_topics(rig), *thermal, *sound)}.values())


def recorded_topics(rig: Rig) -> list[Topic]:
    """What may leave the car. A camera's own topic is never among them."""
    ports = [t for spec in _monitoring(rig, Mode.LIVE) for t in (*spec.inputs, *spec.outputs)]
    raw = {samples.Frame, samples.ScannedFrame, samples.CanFrame, JointState, JointCommand}
    raw |= {samples.ThermalFrame, samples.Sound, samples.Glimpse, samples.HandLook}
    raw.add(samples.SeatFeatures)  # Bulky, and worked out again on replay.
    return list({topic.name: topic for topic in ports if topic.kind not in raw}.values())


def observation_topic(rig: Rig, camera: str) -> Topic:
    return Topic.of(topics.observation(camera), samples.CameraObservation, rig.lateness.camera_s)


def state_topic(rig: Rig) -> Topic:
    return Topic.of(topics.STATE, samples.CabinState, rig.lateness.camera_s + 2 * _HOP_S)


def pan_state_topic(camera: str) -> Topic:
    return Topic.of(topics.pan_state(camera), samples.PanState, _HOP_S)


def _vitals_topics(rig: Rig) -> tuple[Topic, ...]:
    late_s = rig.lateness.wearable_s
    return tuple(
        Topic.of(rig.wearable_topic(seat), samples.Vitals, late_s) for seat in rig.wearables
    )


def _monitoring(rig: Rig, mode: Mode) -> Iterator[NodeSpec]:
    for name, camera in rig.cameras.items():
        if camera.pan and (mode is Mode.LIVE or camera.pan.is_virtual):
            yield from _pan_nodes(rig, name, camera.pan)
        yield from _camera_nodes(rig, name, mode)
    handling = list(hand_nodes(rig, mode))
    yield from handling
    if rig.vehicle:
        yield from _vehicle_nodes(rig, rig.vehicle, mode)
    yield from _wearable_nodes(rig, mode)
    seats, evidence = rig.seat_sensors(), evidence_topics(rig)
    yield StageSpec(
        name="synchronizer",
        process=ESTIMATORS,
        settings=rig.windows,
        inputs=evidence,
        outputs=(WINDOWS,),
        build=partial(WindowStage, seats, rig.windows),
        tick_period=SECOND,
    )
    learned = [*estimate_nodes(rig, _vitals_topics(rig)), *fatigue_nodes(rig, mode, evidence)]
    yield from learned
    estimates = (t for spec in learned for t in spec.outputs if t.kind is samples.Estimate)
    acknowledgements = Topic.of(topics.ACKNOWLEDGEMENTS, samples.Acknowledgement, _HOP_S)
    yield StageSpec(
        name="alerts",
        process=ALERTS,
        settings=rig.policy,
        inputs=(*evidence, *[HANDS] * bool(handling), *estimates, acknowledgements),
        outputs=(Topic.of(topics.ALERTS, samples.Alert), state_topic(rig)),
        build=partial(AlertStage, seats, rig.policy),
        tick_period=SECOND,
    )


def _camera_nodes(rig: Rig, name: str, mode: Mode) -> Iterator[NodeSpec]:
    camera, token = rig.cameras[name], topics.token(name)
    frames = Topic(camera.topic, samples.Frame, COMPRESSED_IMAGE if camera.is_compressed else IMAGE)
    if camera.device and mode is Mode.LIVE:
        frames = Topic(camera.topic, samples.Frame, None)
        yield DeviceSpec(
            name=f"camera_{token}",
            process=PERCEPTION,
            settings=camera.device,
            outputs=(frames,),
            build=partial(builders.camera_device, camera.device),
        )
    scanned = Topic(topics.scanned(name), samples.ScannedFrame, None)
    yield StageSpec(
        name=f"face_{token}",
        process=PERCEPTION,
        settings=rig.face,
        inputs=(frames, pan_state_topic(name)) if camera.pan else (frames,),
        outputs=(observation_topic(rig, name), scanned),
        build=partial(builders.face_stage, rig, name),
        gives_way=Shed.NOTHING if samples.DRIVER in rig.seats_of(name) else Shed.PASSENGERS,
    )
    yield StageSpec(
        name=f"anonymizer_{token}",
        process=PERCEPTION,
        settings=rig.masks,
        inputs=(scanned,),
        outputs=(Topic.of(topics.masked(name), samples.MaskedImage),),
        build=partial(builders.anonymizer_stage, rig, name, mode),
        gives_way=Shed.MASKED_IMAGES,
        on_demand=rig.escrow is None,
    )


def _pan_nodes(rig: Rig, name: str, pan: PanSettings) -> Iterator[NodeSpec]:
    token, state = topics.token(name), pan_state_topic(name)
    command = Topic.of(topics.pan_command(name), samples.PanCommand, _HOP_S)
    yield StageSpec(
        name=f"pan_{token}",
        process=ESTIMATORS,
        settings=pan,
        inputs=(state, observation_topic(rig, name), state_topic(rig)),
        outputs=(command,),
        build=partial(schedule.PanSchedule, name, rig.cameras[name].pan_angles, pan),
        tick_period=schedule.PERIOD,
    )
    inputs, outputs = [command], [state]
    if pan.backend == "joint_state":
        inputs.append(
            Topic(pan.joint.state_topic, JointState, "sensor_msgs/msg/JointState", SECOND // 50)
        )
        outputs.append(
            Topic(pan.joint.command_topic, JointCommand, "std_msgs/msg/Float64MultiArray")
        )
    wired = pan.backend == "dynamixel"
    spec = (
        partial(DeviceSpec, build=partial(builders.dynamixel, name, pan))
        if wired
        else partial(
            StageSpec, build=partial(builders.pan_drive, name, pan), tick_period=drive.PERIOD
        )
    )
    yield spec(
        name=f"servo_{token}",
        process=ESTIMATORS,
        settings=pan,
        inputs=tuple(inputs),
        outputs=tuple(outputs),
    )


def _vehicle_nodes(rig: Rig, vehicle: VehicleSettings, mode: Mode) -> Iterator[NodeSpec]:
    frames = Topic(vehicle.topic, samples.CanFrame, vehicle.topic_type)
    if vehicle.bus and mode is Mode.LIVE:
        # The raw recorder is in another process, beside the cameras.
        sent_as = message_type_of(samples.CanFrame) if rig.records_raw else None
        frames = Topic(vehicle.topic, samples.CanFrame, sent_as)
        yield DeviceSpec(
            name="can_bridge",
            process=ESTIMATORS,
            settings=vehicle.bus,
            outputs=(frames,),
            build=partial(builders.can_bridge, vehicle, vehicle.bus),
        )
    yield StageSpec(
        name="vehicle",
        process=ESTIMATORS,
        settings=vehicle,
        inputs=(frames,),
        outputs=(Topic.of(topics.VEHICLE, samples.VehicleState),),
        build=partial(builders.vehicle_stage, vehicle),
    )


def _wearable_nodes(rig: Rig, mode: Mode) -> Iterator[NodeSpec]:
    vitals = _vitals_topics(rig)
    for (seat, wearable), topic in zip(rig.wearables.items(), vitals, strict=True):
        if wearable.address and mode is Mode.LIVE:
            yield DeviceSpec(
                name=f"strap_{topics.token(seat)}",
                process=ESTIMATORS,
                settings=wearable,
                outputs=(topic,),
                build=partial(builders.strap, seat, wearable),
            )
    if vitals:
        yield StageSpec(
            name="breathing",
            process=ESTIMATORS,
            settings=rig.lateness,
            inputs=vitals,
            outputs=(Topic.of(topics.BREATHING, samples.Vitals),),
            build=partial(breathing.BreathingStage, rig.seats_by_wearable()),
            tick_period=breathing.PERIOD,
        )
