"""The pan camera: its servos, its drive and its schedule."""
