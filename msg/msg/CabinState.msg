# Every seat of the rig. Sent each second and whenever an alert changes.

std_msgs/Header header
SeatState[] seats
