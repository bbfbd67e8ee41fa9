# Somebody has taken note of a seat's alerts. Recorded, so that a replay does the same.

std_msgs/Header header
string seat
string kind  # empty: every alert of the seat
