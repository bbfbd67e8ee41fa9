# What the vehicle senses of one seat. Each is "on", "off" or "unknown".

string seat
string belt
string occupied
