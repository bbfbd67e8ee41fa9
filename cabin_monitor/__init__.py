"""Per-seat occupant monitoring from cameras, wearables and CAN."""

__version__ = "0.1.0"
