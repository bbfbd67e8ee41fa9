# The evidence on one seat.

string seat
Modality[] modalities  # those for which the rig has a sensor
