# One fixed camera near the mirror, looking back. It finds the five seats by itself.
version: 1
driver_side: left
cameras:
  cabin:
    topic: /camera/image_raw/compressed   # or, with no ROS driver, device: {path: /dev/video0}
