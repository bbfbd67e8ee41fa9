"""Keeps faces out of everything that leaves the perception process."""
