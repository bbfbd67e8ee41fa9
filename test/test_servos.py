"""One contract for every pan back end."""

import math
import time
from contextlib import ExitStack

import pytest

from cabin_monitor.core.samples import PanCommand, PanState
from cabin_monitor.core.stamps import nanoseconds
from cabin_monitor.graph import builders
from cabin_monitor.graph.rig import load_rig
from cabin_monitor.graph.specs import Mode
from cabin_monitor.graph.table import stages
from cabin_monitor.replay.codec import Codec
from cabin_monitor.sensors.pan.drive import PERIOD
from cabin_monitor.sensors.pan.servos import JointCommand, JointState, SimulatedServo
from cabin_monitor.sensors.pan.settings import PanSettings
from emulators import Xl430, eventually, served

SETTINGS = {"limits_deg": (-40, 40), "park_deg": -10, "speed_deg_s": 200, "stall_s": 0.4}


class OnTheWire:
    """The real SDK, against a servo on a pseudo-terminal."""

    def __init__(self, stack, **settings):
        self.servo = stack.enter_context(Xl430())
        pan = PanSettings(
            backend="dynamixel", dynamixel={"port": self.servo.path}, **SETTINGS, **settings
        )
        self._device, self._serving = (
            builders.dynamixel("cabin", pan),
            stack.enter_context(ExitStack()),
        )
        self.link, self.states = self._serving.enter_context(served(self._device))

    def command(self, angle):
        self._device.receive(PanCommand(0, "cabin", angle))

    def wait(self, duration_s):
        time.sleep(duration_s)

    def block(self, blocked):
        self.servo.blocked = blocked

    def shut_down(self):
        self._serving.close()

    @property
    def true_angle(self):
        return self.servo.angle_deg


class OnTicks:
    """For `joint_state`, a simulated joint stands behind the controller's two topics."""

    def __init__(self, backend, **settings):
        self._drive = builders.pan_drive(
            "cabin", PanSettings(backend=backend, **SETTINGS, **settings)
        )
        self._joint = SimulatedServo(0, 200) if backend == "joint_state" else self._drive._servo
        self._speed, self._now, self.states = self._joint.speed_deg_s, 0, []

    def command(self, angle):
        self._drive.receive("", PanCommand(self._now, "cabin", angle))

    def wait(self, duration_s):
        for _ in range(nanoseconds(duration_s) // PERIOD + 1):
            self._now += PERIOD
            self._drive.receive(
                "",
                JointState(self._now, ("wheel", "pan_joint"), (9, math.radians(self.true_angle))),
            )
            self._pass_on(self._drive.tick(self._now))

    def block(self, blocked):
        self._joint.speed_deg_s = 0 if blocked else self._speed

    def shut_down(self):
        self._pass_on(self._drive.finish(self._now))
        self._now += nanoseconds(1)

    @property
    def true_angle(self):
        return self._joint.angle(self._now)[1]

    def _pass_on(self, outputs):
        for output in outputs:
            if isinstance(output, PanState):
                self.states.append(output)
            else:
                self._joint.move(self._now, math.degrees(*output.data))


@pytest.fixture(params=["dynamixel", "joint_state", "virtual", "simulator"])
def mount(request):
    with ExitStack() as stack:
        wired = request.param == "dynamixel"
        yield (
            lambda **settings: (
                OnTheWire(stack, **settings) if wired else OnTicks(request.param, **settings)
            )
        )


def comes_to(pan, condition):
    for _ in range(100):  # Ten seconds.
        pan.wait(0.1)
        if pan.states and condition(pan.states[-1]):
            return True
    return False


def is_at(angle):
    return lambda state: state.health == "ok" and abs(state.angle_deg - angle) < 0.5


@pytest.mark.parametrize("invert", [False, True])
def test_it_goes_where_it_is_told_within_its_limits_and_parks(mount, invert):
    pan, sign = mount(invert=invert), -1 if invert else 1
    for wanted, reached in ((25, 25), (170, 40), (-170, -40)):
        pan.command(wanted)
        assert comes_to(pan, is_at(reached))
        assert pan.true_angle == pytest.approx(sign * reached, abs=0.5)
    assert all(abs(state.angle_deg) <= 40.1 for state in pan.states)
    pan.shut_down()
    assert pan.true_angle == pytest.approx(sign * -10, abs=3)


def test_a_stall_is_reported_and_it_recovers_by_itself(mount):
    pan = mount()
    assert comes_to(pan, is_at(-10))
    pan.block(True)
    pan.command(30)
    assert comes_to(pan, lambda state: state.health == "stalled")
    pan.block(False)
    assert comes_to(pan, is_at(30))


@pytest.mark.parametrize("fault", ["unplugged", "overloaded"])
def test_a_dynamixel_comes_back_after_a_fault_and_rests_without_torque(fault):
    with ExitStack() as stack:
        pan = OnTheWire(stack)
        assert comes_to(pan, is_at(-10))
        pan.servo.registers[64] = 0
        setattr(pan.servo, fault, True)
        assert "servo 1" in eventually(lambda: pan.link.problem)
        pan.servo.unplugged = False
        pan.command(20)
        assert comes_to(pan, is_at(20))
        pan.shut_down()
        assert pan.servo.registers[64] == 0


def test_the_joint_back_end_speaks_the_messages_of_ros2_control():
    serialization = pytest.importorskip("rclpy.serialization")
    from sensor_msgs import msg as sensor
    from std_msgs.msg import Float64MultiArray

    spec, codec = stages(load_rig("shuttle"), Mode.LIVE)["servo_cabin"], Codec()
    state = serialization.serialize_message(sensor.JointState(name=["pan_joint"], position=[0.5]))
    assert codec.decode(state, spec.inputs[1].message_type, JointState) == JointState(
        0, ("pan_joint",), (0.5,)
    )
    command = codec.encode(JointCommand(0, (0.25,)), spec.outputs[1].message_type)
    assert list(serialization.deserialize_message(command, Float64MultiArray).data) == [0.25]
