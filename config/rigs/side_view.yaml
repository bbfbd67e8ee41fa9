# One camera at the passenger's door of a left-hand-drive car, looking across at the driver.
version: 1
seats: [driver]
cameras:
  side:
    topic: /camera/image_raw/compressed
    seats:
      driver: {region: [0.15, 0.15, 0.6, 0.7], forward_yaw_deg: 50, forward_pitch_deg: 0}
