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
accelerator: {message: GAS_PEDAL, signals: GAS_PEDAL, unit: fraction}
brake: {message: BRAKE_MODULE, signals: BRAKE_PRESSED}
# At rest, this message comes only every ten seconds or so.
indicator_left: {message: BLINKERS_STATE, signals: TURN_SIGNALS, when: 1, expire_s: 15}
indicator_right: {message: BLINKERS_STATE, signals: TURN_SIGNALS, when: 2, expire_s: 15}
gear: {message: GEAR_PACKET, signals: GEAR, park: 32, reverse: 16, neutral: 8, drive: [0, 1]}
belts:
  driver: {message: BODY_CONTROL_STATE, signals: SEATBELT_DRIVER_UNLATCHED, when: 0}
