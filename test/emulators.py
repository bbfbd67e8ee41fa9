"""Stand-ins at the far end of real drivers: a servo and a CAN adapter on pseudo-terminals."""

import os
import select
import struct
import threading
import time
import tty
from contextlib import contextmanager

from cabin_monitor.core.device import Link, keep_serving


@contextmanager
def served(device):
    """Runs a device as its node does; yields the link and the list of what it has sent."""
    sent = []
    link = Link(sent.append, time.time_ns)
    thread = threading.Thread(target=keep_serving, args=(device, link), daemon=True)
    thread.start()
    try:
        yield link, sent
    finally:
        link.stopping.set()
        thread.join(10)
    assert not thread.is_alive()


def eventually(condition, within_s=10):
    deadline = time.monotonic() + within_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return result


class Terminal:
    def __init__(self):
        self._ours, self._theirs = os.openpty()
        tty.setraw(self._theirs)
        self.path, self.heard = os.ttyname(self._theirs), b""
        self._open = True
        self._thread = threading.Thread(target=self._run, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._open = False
        self._thread.join()
        os.close(self._ours)
        os.close(self._theirs)

    def write(self, data):
        os.write(self._ours, data)

    def answer(self):
        pass

    def _run(self):
        while self._open:
            if select.select([self._ours], [], [], 0.02)[0]:
                self.heard += os.read(self._ours, 4096)
            self.answer()


class SlcanAdapter(Terminal):
    """Repeats `frame`, as (id, payload), while its channel is open."""

    frame = None

    def answer(self):
        if self.frame and self.heard.endswith((b"L\r", b"O\r")):
            frame_id, payload = self.frame
            self.write(f"t{frame_id:03X}{len(payload)}{payload.hex()}\r".encode())


def crc16(data):
    crc = 0
    for byte in data:
        crc ^= byte << 8
        for _ in range(8):
            crc = (crc << 1 ^ (0x8005 if crc & 0x8000 else 0)) & 0xFFFF
    return crc


class Xl430(Terminal):
    """Protocol 2.0, with the registers that a pan needs."""

    HEADER = b"\xff\xff\xfd\x00"

    def __init__(self):
        super().__init__()
        self.registers = {11: 3, 64: 0, 112: 0, 116: 2048, 132: 2048}
        self.blocked = self.overloaded = self.unplugged = False
        self._moved = time.monotonic()

    @property
    def angle_deg(self):
        return (self.registers[132] - 2048) * 360 / 4096

    def answer(self):
        registers, elapsed, self._moved = (
            self.registers,
            time.monotonic() - self._moved,
            time.monotonic(),
        )
        if registers[64] and not self.blocked:
            reach = (registers[112] or 250) * 0.229 / 60 * 4096 * elapsed
            registers[132] += max(-reach, min(registers[116] - registers[132], reach))
        while len(self.heard) >= 7 and len(self.heard) >= (
            size := 7 + int.from_bytes(self.heard[5:7], "little")
        ):
            packet, self.heard = self.heard[:size], self.heard[size:]
            assert packet[:5] == self.HEADER + b"\x01"
            assert crc16(packet[:-2]) == int.from_bytes(packet[-2:], "little")
            if not self.unplugged:
                data = self._obey(packet[7], packet[8:-2])
                status = (
                    self.HEADER
                    + struct.pack("<BHBB", 1, len(data) + 4, 0x55, 0x80 * self.overloaded)
                    + data
                )
                self.write(status + struct.pack("<H", crc16(status)))

    def _obey(self, instruction, parameters):
        address, value = (
            int.from_bytes(parameters[:2], "little"),
            int.from_bytes(parameters[2:], "little"),
        )
        if instruction == 0x02:
            return round(self.registers[address]).to_bytes(value, "little", signed=True)
        if instruction == 0x03:
            self.registers[address] = value
        elif instruction == 0x08:
            self.overloaded, self.registers[64] = False, 0
        return b""
