# A fixed camera on the driver, a pan camera for the passengers, straps, CAN and the recorder.
version: 1
driver_side: left
cameras:
  driver:
    device: {path: /dev/video0, rate_hz: 30}
    position_m: [1.7, 0.4, 0.9]
    seats:
      driver: {region: [0.2, 0.05, 0.8, 0.9], forward_yaw_deg: 0, forward_pitch_deg: 5}
  cabin:
    device: {path: /dev/video2, rate_hz: 10}
    pan:
      backend: dynamixel
      dynamixel: {port: /dev/ttyUSB0, id: 1}
    seats:
      rear_left: {pan_deg: -16}
      rear_middle: {pan_deg: 0}
      rear_right: {pan_deg: 16}
      front_passenger: {pan_deg: 35}
wearables:                                 # addresses from cabin-monitor scan
  driver: {address: "C0:00:00:00:00:01"}
  front_passenger: {address: "C0:00:00:00:00:02"}
  rear_left: {address: "C0:00:00:00:00:03"}
  rear_middle: {address: "C0:00:00:00:00:04"}
  rear_right: {address: "C0:00:00:00:00:05"}
vehicle:
  profile: rav4
  dbc: ~/toyota_new_mc_pt_generated.dbc
  bus: {interface: socketcan, channel: can0}
recorder:
  folder: ~/drives
