# The simulated car, with the passengers watched by a simulated pan camera.
version: 1
cameras:
  driver:
    topic: /cabin/cameras/driver/image_raw/compressed
    seats:
      driver: {region: [0.2, 0.05, 0.8, 0.85]}
  cabin:
    topic: /cabin/cameras/cabin/image_raw/compressed
    pan: {backend: simulator, wide_deg: 120, view_deg: 38}
    seats:
      front_passenger: {pan_deg: 41, forward_yaw_deg: -16}
      rear_right: {pan_deg: 13}
      rear_middle: {pan_deg: -15}
      rear_left: {pan_deg: -41, forward_yaw_deg: 14}
wearables: [driver, front_passenger, rear_left, rear_middle, rear_right]
vehicle:
  profile: simulator
