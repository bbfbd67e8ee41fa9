# Where a pan camera is, 25 times a second.

string HEALTH_OK="ok"
string HEALTH_STALLED="stalled"  # away from its target and not moving
string HEALTH_OFFLINE="offline"  # no fresh angle

std_msgs/Header header  # stamp: when the angle was measured
string camera
float64 angle_deg       # measured; NaN while offline
float64 target_deg      # within the limits
string health
