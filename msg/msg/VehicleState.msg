# What the vehicle is doing. NaN or "unknown": not mapped by the profile, not heard yet, or expired.

string SWITCH_UNKNOWN="unknown"
string SWITCH_ON="on"
string SWITCH_OFF="off"

string GEAR_UNKNOWN="unknown"
string GEAR_PARK="park"
string GEAR_REVERSE="reverse"
string GEAR_NEUTRAL="neutral"
string GEAR_DRIVE="drive"

std_msgs/Header header  # stamp: of the newest CAN frame used
float64 speed_mps
float64 steering_deg    # steering wheel angle, positive to the left
float64 accelerator     # pedal travel, 0 to 1
string brake "unknown"
string indicator_left "unknown"
string indicator_right "unknown"
string gear "unknown"
SeatSignals[] seats     # those with a belt or occupancy signal that has not expired
