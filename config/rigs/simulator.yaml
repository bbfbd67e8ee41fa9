# The simulated car: a camera on the driver, one on the passengers, five straps and CAN.
version: 1
cameras:
  driver:
    topic: /cabin/cameras/driver/image_raw/compressed
    sees_others: false
    seats:
      driver: {region: [0.2, 0.05, 0.8, 0.85]}
  cabin:
    topic: /cabin/cameras/cabin/image_raw/compressed
    sees_others: false
    seats:
      front_passenger: {region: [0.03, 0.2, 0.28, 0.75]}
      rear_right: {region: [0.3, 0.08, 0.5, 0.45]}
      rear_middle: {region: [0.52, 0.08, 0.73, 0.45]}
      rear_left: {region: [0.76, 0.08, 0.96, 0.45]}
wearables: [driver, front_passenger, rear_left, rear_middle, rear_right]
vehicle:
  profile: simulator
