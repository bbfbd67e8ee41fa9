# Where the schedule wants a pan camera. Sent on each change and every second.

std_msgs/Header header
string camera
float64 angle_deg  # from straight back, positive to the camera's left; the drive limits it
