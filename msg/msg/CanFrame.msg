# One data frame of the vehicle's bus, classic or FD.

std_msgs/Header header  # stamp: when the frame was received
uint32 id               # without flag bits
bool is_extended        # the id has 29 bits
uint8[] data            # the payload, without padding
