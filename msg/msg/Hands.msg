# The hands of one seat's occupant.

std_msgs/Header header
string seat
Hand[] hands  # left, then right
string[] working_views  # the rig's hand views that have just sent a usable image
