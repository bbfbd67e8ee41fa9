# The evidence on one seat.

string seat
Modality[] modalities  # those for which the rig has a sensor

# The mean of each signal over the last second; those that nothing measured are left out.
string[] channels
float64[] values
