# A USB dashcam that hangs upside down in a right-hand-drive car, and a strap on the driver.
version: 1
driver_side: right
cameras:
  cabin:
    device: {path: /dev/video0, width: 1280, height: 720, rate_hz: 30}
    rotation_deg: 180
wearables:
  driver: {address: "C0:00:00:00:00:01"}   # from cabin-monitor scan
