"""Straps emulated by bumble, behind bleak's real client and scanner."""

import asyncio
from contextlib import suppress
from types import SimpleNamespace

from bleak.backends.characteristic import BleakGATTCharacteristic
from bleak.backends.client import BaseBleakClient
from bleak.backends.scanner import AdvertisementData, BaseBleakScanner
from bleak.backends.service import BleakGATTService, BleakGATTServiceCollection
from bleak.exc import BleakDeviceNotFoundError
from bleak.uuids import normalize_uuid_16
from bumble.controller import Controller
from bumble.device import Device, Peer
from bumble.hci import Address
from bumble.host import Host
from bumble.link import LocalLink
from bumble.profiles.battery_service import BatteryService
from bumble.profiles.heart_rate_service import HeartRateService
from bumble.transport.common import AsyncPipeSink

Measurement = HeartRateService.HeartRateMeasurement


def emulated_strap(bpm):
    return SimpleNamespace(
        measurement=Measurement(bpm, True, None, [60 / bpm]),
        in_range=True,
        silent=False,
        connections=0,
    )


async def _radio(link, address):
    controller = Controller(address, link=link, public_address=address)
    device = Device(address=Address(address), host=Host(controller, AsyncPipeSink(controller)))
    await device.power_on()
    return device


def client_backend(straps):  # noqa: C901
    """`straps` maps addresses to emulated straps."""

    class Backend(BaseBleakClient):
        mtu_size, is_connected = 23, False
        pair = unpair = read_gatt_descriptor = write_gatt_char = write_gatt_descriptor = (
            stop_notify
        ) = None

        async def connect(self, pair, **_):
            strap, link = straps[self.address], LocalLink()
            if not strap.in_range:
                raise BleakDeviceNotFoundError(self.address, f"{self.address} was not found")
            wearable, phone = (
                await _radio(link, self.address),
                await _radio(link, "F0:00:00:00:00:00"),
            )
            service = HeartRateService(lambda _: strap.measurement)
            wearable.add_services([service, BatteryService(lambda _: 85)])
            await wearable.start_advertising(
                advertising_interval_min=20, advertising_interval_max=20
            )
            self._connection = await phone.connect(wearable.random_address)
            self._connection.on("disconnection", lambda _: setattr(self, "is_connected", False))
            self.is_connected, strap.connections = True, strap.connections + 1
            await self._discover(Peer(self._connection))
            self._beating = asyncio.create_task(self._beat(strap, wearable, service))

        async def _discover(self, peer):
            def uuid(proxy):
                return normalize_uuid_16(int.from_bytes(proxy.uuid.to_bytes(), "little"))

            self.services = BleakGATTServiceCollection()
            for proxy in await peer.discover_services():
                self.services.add_service(
                    service := BleakGATTService(proxy, proxy.handle, uuid(proxy))
                )
                for one in await proxy.discover_characteristics():
                    self.services.add_characteristic(
                        BleakGATTCharacteristic(
                            one, one.handle, uuid(one), ["read", "notify"], lambda: 20, service
                        )
                    )

        async def _beat(self, strap, wearable, service):
            while strap.in_range:
                if not strap.silent:
                    await wearable.notify_subscribers(service.heart_rate_measurement_characteristic)
                await asyncio.sleep(0.05)
            await next(iter(wearable.connections.values())).disconnect()

        async def disconnect(self):
            self._beating.cancel()
            if self.is_connected:
                with suppress(Exception):
                    await self._connection.disconnect()

        async def start_notify(self, characteristic, callback, **_):
            await characteristic.obj.subscribe(lambda data: callback(bytearray(data)))

        async def read_gatt_char(self, characteristic, **_):
            return bytearray(await characteristic.obj.read_value())

    return Backend


def scanner_backend(*adverts):
    """Each advert is (address, name, 16-bit service, RSSI)."""

    class Backend(BaseBleakScanner):
        def __init__(self, callback, services, *_, **__):
            super().__init__(callback, services)

        async def start(self):
            for address, name, service, rssi in adverts:
                data = AdvertisementData(name, {}, {}, [normalize_uuid_16(service)], None, rssi, ())
                self.create_or_update_device(address, address, name, None, data)

        async def stop(self):
            pass

    return Backend
