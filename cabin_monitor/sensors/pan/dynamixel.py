"""A DYNAMIXEL X-series servo, through its maker's SDK."""

import time
from collections.abc import Iterable
from contextlib import closing
from typing import Any

from dynamixel_sdk import COMM_SUCCESS, PacketHandler, PortHandler

from cabin_monitor.core.device import Device, Link
from cabin_monitor.core.samples import PanCommand, PanState, Sample
from cabin_monitor.core.stamps import seconds
from cabin_monitor.sensors.pan.drive import PERIOD, PanDrive
from cabin_monitor.sensors.pan.servos import Servo
from cabin_monitor.sensors.pan.settings import PanSettings

_OPERATING_MODE, _TORQUE_ENABLE, _PROFILE_VELOCITY, _GOAL, _POSITION = 11, 64, 112, 116, 132
_POSITION_MODE = 3
_COUNTS_PER_DEG = 4096 / 360
_DEG_S_PER_UNIT = 0.229 * 6
_HARDWARE_FAULT = 0x80
_PARK_WITHIN_S = 3


class DynamixelServo(Servo):
    def __init__(self, settings: PanSettings) -> None:
        self._settings, self._wire = settings, settings.dynamixel
        self._port, self._packets = PortHandler(self._wire.port), PacketHandler(2.0)
        if not self._port.setBaudRate(self._wire.baud):
            raise OSError(f"the DYNAMIXEL SDK does not offer {self._wire.baud} baud")

    def switch_on(self) -> None:
        # In another mode a goal would be ignored, or the limits would mean nothing.
        if self._call("read1ByteTxRx", _OPERATING_MODE) != [_POSITION_MODE]:
            raise OSError(f"servo {self._wire.id} is not in position control mode")
        velocity = max(round(self._settings.speed_deg_s / _DEG_S_PER_UNIT), 1)  # 0 is no limit.
        self._call("write4ByteTxRx", _PROFILE_VELOCITY, velocity)
        self._call("write1ByteTxRx", _TORQUE_ENABLE, 1)

    def switch_off(self) -> None:
        self._call("write1ByteTxRx", _TORQUE_ENABLE, 0)

    def is_on(self) -> bool:
        return self._call("read1ByteTxRx", _TORQUE_ENABLE) == [1]

    def close(self) -> None:
        self._port.closePort()

    def move(self, now: int, angle_deg: float) -> Iterable[Sample]:
        if not self.is_on():  # A dip in its supply has restarted it.
            self.switch_on()
        self._call(
            "write4ByteTxRx", _GOAL, round(self._wire.centre_count + angle_deg * _COUNTS_PER_DEG)
        )
        return ()

    def angle(self, now: int) -> tuple[int, float]:
        (count,) = self._call("read4ByteTxRx", _POSITION)
        signed = count - (1 << 32) if count >> 31 else count
        return now, (signed - self._wire.centre_count) / _COUNTS_PER_DEG

    def _call(self, method: str, *arguments: int) -> list[Any]:
        *values, result, error = getattr(self._packets, method)(
            self._port, self._wire.id, *arguments
        )
        if result != COMM_SUCCESS:
            raise OSError(f"servo {self._wire.id}: {self._packets.getTxRxResult(result)}")
        if error & _HARDWARE_FAULT:
            # An overload switches the torque off until the servo is rebooted.
            self._packets.reboot(self._port, self._wire.id)
            raise OSError(f"servo {self._wire.id} reported a hardware fault and was rebooted")
        if error:
            raise OSError(f"servo {self._wire.id}: {self._packets.getRxPacketError(error)}")
        return list(values)


class DynamixelDevice(Device):
    """The drive in a thread of its own, because the SDK blocks on the wire."""

    def __init__(self, camera: str, settings: PanSettings) -> None:
        self._camera, self._settings = camera, settings
        self._command: PanCommand | None = None

    def receive(self, sample: PanCommand) -> None:
        self._command = sample

    def serve(self, link: Link) -> None:
        with closing(DynamixelServo(self._settings)) as servo:
            servo.switch_on()
            drive = PanDrive(self._camera, self._settings, servo)
            while not link.stopping.wait(seconds(PERIOD)):
                if self._command:
                    drive.receive("", self._command)
                for state in drive.tick(link.now()):
                    link.emit(state)
            drive.finish(link.now())
            deadline = time.monotonic() + _PARK_WITHIN_S
            while time.monotonic() < deadline and not self._is_parked(*drive.tick(link.now())):
                time.sleep(seconds(PERIOD))
            servo.switch_off()

    def _is_parked(self, state: Sample) -> bool:
        assert isinstance(state, PanState)
        return abs((state.angle_deg or 0) - self._settings.park_deg) <= self._settings.tolerance_deg
