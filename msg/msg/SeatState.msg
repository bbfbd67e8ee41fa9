# The verdict on one seat.

string STATUS_UNKNOWN="unknown"  # no occupant alert, and evidence is missing
string STATUS_EMPTY="empty"      # the vehicle says so, and no face is in view
string STATUS_NORMAL="normal"
string STATUS_NOTICE="notice"    # from here on: the level of the gravest occupant alert
string STATUS_WARNING="warning"
string STATUS_CRITICAL="critical"

string seat
string status
string cause    # in words
Alert[] alerts  # all that are active, "degraded" included
string occupied  # by the seat's own sensor: "on", "off" or "unknown"
