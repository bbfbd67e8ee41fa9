# The synchronizer's output, sent every second whatever inputs are alive.

std_msgs/Header header  # stamp: the end of the window
float64 length_s
SeatWindow[] seats
