"""From frames to what each seat's face is doing."""
