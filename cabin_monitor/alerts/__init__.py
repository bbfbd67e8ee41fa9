"""From evidence to alerts and a state per seat."""
