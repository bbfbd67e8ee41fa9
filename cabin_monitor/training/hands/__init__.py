"""Hands: heads on a frozen backbone, for each view alone and for all of them together."""
