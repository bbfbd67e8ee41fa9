version: 1
dbc: simulator.dbc
speed: {message: MOTION, signals: [SPEED], unit: km/h}
steering: {message: MOTION, signals: [STEERING], unit: deg}
