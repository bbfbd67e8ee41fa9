"""Fatigue: from the face against the driver's own baseline, or by a bundle that fuses tensors."""

LEVELS = ("alert", "slight", "moderate", "high", "extreme")
ALERTING = LEVELS[3:]
