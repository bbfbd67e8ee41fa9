# A learned model's answer on one seat.

std_msgs/Header header  # stamp: the end of the window
string seat
string kind             # of the alert that it can raise
string label            # the likeliest class, or "unknown"
string cause            # in words: what drove the answer, or why there is none

# Empty or NaN when the label is "unknown".
string[] classes
float64[] probabilities       # calibrated, but for fatigue with no bundle
float64 concern               # the probability of the classes that call for an alert
float64 threshold             # the concern from which an alert is due
uint8 highest_level           # of that alert, whatever the policy says
Contribution[] contributions  # largest first
