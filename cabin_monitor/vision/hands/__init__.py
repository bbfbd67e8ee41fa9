"""From frames to what the hands of a seat's occupant are doing."""
