# One camera on a servo. It sees each seat part of the time, so it can miss a microsleep.
version: 1
cameras:
  cabin:
    device: {path: /dev/video0, rate_hz: 15}
    pan:
      backend: dynamixel
      dynamixel: {port: /dev/ttyUSB0, id: 1}
    seats:
      driver: {pan_deg: -35}
      rear_left: {pan_deg: -16}
      rear_middle: {pan_deg: 0}
      rear_right: {pan_deg: 16}
      front_passenger: {pan_deg: 35}
