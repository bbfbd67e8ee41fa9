"""The cabin-monitor command."""
