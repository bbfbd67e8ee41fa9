"""Samples, the stage protocol, the runner and the synchronizer."""
