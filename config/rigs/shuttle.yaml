# A driverless shuttle: no seat is called driver, so no driver rule applies.
# The pan joint belongs to ros2_control, and another driver publishes the wearables.
version: 1
seats: [row1_left, row1_right, row2_left, row2_right]
cameras:
  cabin:
    topic: /cabin_camera/image_raw/compressed
    position_m: [2.2, 0, 1.9]
    pan:
      backend: joint_state
      joint: {name: pan_joint, state_topic: /joint_states, command_topic: /pan_controller/commands}
    seats:
      row1_left: {pan_deg: -40}
      row2_left: {pan_deg: -15}
      row2_right: {pan_deg: 15}
      row1_right: {pan_deg: 40}
wearables: [row1_left, row1_right, row2_left, row2_right]
recorder:
  folder: ~/drives
  around_alerts_s: 30
viewers:
  seats_m: {row1_left: [1, 0.6], row1_right: [1, -0.6], row2_left: [0, 0.6], row2_right: [0, -0.6]}
