# Toyota RAV4, as in the comma2k19 data set. Bring the DBC: toyota_new_mc_pt_generated.dbc of comma.ai's opendbc.
version: 1
speed:                    # The SPEED message reads about 2% high, so use the wheels.
  message: WHEEL_SPEEDS
  signals: [WHEEL_SPEED_FL, WHEEL_SPEED_FR, WHEEL_SPEED_RL, WHEEL_SPEED_RR]
  combine: mean
  unit: km/h
steering:
  message: STEER_ANGLE_SENSOR
  signals: [STEER_ANGLE, STEER_FRACTION]
  combine: sum
  unit: deg
