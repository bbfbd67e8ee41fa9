"""Makes model bundles. Only this package imports torch."""
