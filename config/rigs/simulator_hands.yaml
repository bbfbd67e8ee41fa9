# The simulated driver, with four views of the hands and no trained model.
version: 1
seats: [driver]
cameras:
  driver:
    topic: /cabin/cameras/driver/image_raw/compressed
    sees_others: false
    seats:
      driver: {region: [0.2, 0.05, 0.8, 0.85]}
hands:
  views:
    left:
      topic: /hands/left/image_raw/compressed
      zones: {wheel: [0.17, 0.3, 0.56, 0.7], lap: [0.3, 0.7, 0.65, 1]}
    front:
      topic: /hands/front/image_raw/compressed
      zones: {wheel: [0.25, 0.3, 0.67, 0.7], lap: [0.32, 0.7, 0.66, 1]}
    mirror:
      topic: /hands/mirror/image_raw/compressed
      zones: {wheel: [0.36, 0.3, 0.78, 0.7], lap: [0.35, 0.7, 0.7, 1]}
    right:
      topic: /hands/right/image_raw/compressed
      zones: {wheel: [0.45, 0.3, 0.85, 0.7], lap: [0.38, 0.7, 0.73, 1]}
vehicle:
  profile: simulator
