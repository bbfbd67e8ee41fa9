# A change of one alert: raised, gone stale, fresh again, or ended.
# Seat, source and start identify the alert. Escalation ends one alert and raises the next.

string KIND_DISTRACTION="distraction"
string KIND_MICROSLEEP="microsleep"
string KIND_SLEEP="sleep"
string KIND_UNRESPONSIVE="unresponsive"
string KIND_YAWN="yawn"
string KIND_PULSE_LOW="pulse_low"
string KIND_PULSE_HIGH="pulse_high"
string KIND_IRREGULAR_RHYTHM="irregular_rhythm"
string KIND_BREATHING="breathing"
string KIND_ABNORMAL="abnormal"
string KIND_STRESS="stress"
string KIND_FATIGUE="fatigue"
string KIND_PHONE="phone"
string KIND_HANDS_OFF="hands_off"
string KIND_DEGRADED="degraded"

uint8 LEVEL_NOTICE=1
uint8 LEVEL_WARNING=2
uint8 LEVEL_CRITICAL=3

std_msgs/Header header         # stamp: of the evidence or the deadline behind this change
string seat
string kind
uint8 level
string source                  # "eyes", "gaze", "mouth", "pulse" or the kind; for "degraded", what is missing
builtin_interfaces/Time start  # when the alert was raised
string cause                   # in words
bool active                    # false: the alert ended at header.stamp
bool stale                     # its evidence is lost, so it can neither be confirmed nor cleared
bool acknowledged              # through /cabin/acknowledge
