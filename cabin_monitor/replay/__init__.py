"""Runs the graph on recorded drives, and writes the results."""
