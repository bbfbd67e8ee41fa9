"""cabin-monitor evaluate: alerts against labels, over one drive or a fleet."""
