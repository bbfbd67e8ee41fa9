# When alerts are raised and cleared. These are the defaults; a policy file of your own needs
# only the keys that it changes. The thresholds are modelled on the rules named beside them,
# which is no claim of compliance. Those with no source are our own choice.
version: 1

speed:
  hysteresis_kmh: 3       # an armed rule stays armed this far below its min_speed_kmh
  expire_s: 1             # an older speed is unknown, and unknown speed arms every rule

eyes_closed:              # Euro NCAP 2026, Driver Engagement
  min_speed_kmh: 20       # slowing down does not clear an alert that is already raised
  microsleep: {after_s: 1, level: warning}
  sleep: {after_s: 3, level: critical}
  unresponsive: {after_s: 6, level: critical}
  bridge_s: 0.1           # a shorter opening does not interrupt a closure
  clear_s: 0.5            # eyes open this long end the alert

distraction:              # Euro NCAP 2026, Driver Engagement
  min_speed_kmh: 20
  long_glance: {after_s: 3, level: warning}
  accumulated_s: 10       # short glances that add up to this ...
  window_s: 30            # ... within this time raise the same alert
  unresponsive: {after_s: 3, level: critical}  # still away this long after the warning
  bridge_s: 0.3           # a shorter look at the road does not interrupt a glance
  clear_s: 1              # eyes on the road this long end the alert
  clear_accumulated_s: 2  # ... or this long, if the glances add up to accumulated_s
  indicated_glance_s: 2   # each use of an indicator excuses this much looking to its side

yawn:
  min_speed_kmh: 50       # Euro NCAP 2026 asks for drowsiness from 50 km/h
  mouth_wide: {after_s: 2, level: notice}

phone:                    # in a hand, at the ear, or raised and looked at
  min_speed_kmh: 20
  in_use: {after_s: 3, level: warning}  # longer than it takes to scratch an ear
  clear_s: 1

hands_off:                # UN R79
  min_speed_kmh: 10
  neither_hand: {after_s: 15, level: notice}
  prolonged: {after_s: 30, level: warning}
  clear_s: 0.5

pulse:                    # NEWS2, score 3; for every seat, at any speed
  low_bpm: 40             # at or below
  high_bpm: 131           # at or above
  median_s: 5             # the pulse is the median of the readings of this time
  beyond_limit: {after_s: 10, level: warning}
  gradual_level: notice   # instead, as after exertion or in sleep, unless the pulse ...
  sudden_bpm: 30          # ... moved by this much ...
  sudden_s: 10            # ... within this time, or was not known before,
  far_low_bpm: 32         # or reaches one of these
  far_high_bpm: 170
  hysteresis_bpm: 5       # back inside the limit by this much ...
  clear_s: 5              # ... for this long ends the alert

racing_run:               # raises pulse_high at once; needs RR intervals
  bpm: 170                # each of ...
  beats: 4                # ... this many beats in a row, ...
  times_usual: 1.6        # ... and this much faster than the clean beats before
  level: warning

collapse:                 # a sudden racing or lost pulse, and the body gives way
  no_beats_s: 3           # packets that report contact and no beats
  slumped: {after_s: 2, level: critical}  # eyes closed, or the head ...
  head_down_deg: 25       # ... this far down ...
  head_tilt_deg: 30       # ... or to one side

breathing:                # NEWS2, score 3; measured breaths a minute, keys as for the pulse
  low_bpm: 8
  high_bpm: 25
  median_s: 20
  beyond_limit: {after_s: 30, level: warning}
  gradual_level: notice
  sudden_bpm: 12
  sudden_s: 30
  far_low_bpm: 6
  far_high_bpm: 35
  hysteresis_bpm: 2
  clear_s: 15

irregular_rhythm:         # beats as in atrial fibrillation
  sustained: {after_s: 5, level: notice}
  clear_s: 5

abnormal:                 # a bundle trained in a simulator raises a notice at most
  sustained: {after_s: 15, level: warning}
  clear_s: 15

stress:
  sustained: {after_s: 20, level: notice}
  clear_s: 20

fatigue:                  # the levels high and extreme
  min_speed_kmh: 50       # Euro NCAP 2026; slowing down does not clear it
  sustained: {after_s: 20, level: warning}
  clear_s: 60

degraded:                 # Euro NCAP 2026 asks for a notice within 10 s
  level: notice
  camera_s: 3             # no usable frame for this long
  driver_eyes_s: 8        # the driver's eyes unobservable
  pulse_s: 8              # no usable reading
  speed_s: 3              # no speed
