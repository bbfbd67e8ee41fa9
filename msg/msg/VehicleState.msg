# What the vehicle is doing. NaN: not mapped by the profile, not heard yet, or expired.

std_msgs/Header header  # stamp: of the newest CAN frame used
float64 speed_mps
float64 steering_deg    # steering wheel angle, positive to the left
