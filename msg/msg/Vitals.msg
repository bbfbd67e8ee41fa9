# One packet of one wearable.

string CONTACT_UNKNOWN="unknown"
string CONTACT_YES="yes"
string CONTACT_NO="no"

std_msgs/Header header    # stamp: when measured; with RR intervals, the end of the last
string seat
float64 heart_rate_bpm    # NaN or 0 if the device gives none
float64[] rr_ms           # beat-to-beat intervals since the last packet, oldest first
string contact "unknown"  # with the skin; "no" makes the packet no evidence

# NaN or 0 where the device gives none.
float64 breaths_per_minute
bool breathing_derived       # estimated from RR intervals, not measured
float64 skin_conductance_us  # microsiemens
float64 skin_temperature_c
float64 motion_mps2          # size of the acceleration, gravity removed
float64 battery              # 0 to 1
