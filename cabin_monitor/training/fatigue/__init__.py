"""Fatigue: tensor fusion of video, thermal video and voice, and the small blink model."""
