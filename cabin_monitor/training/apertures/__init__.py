"""Trains the network that measures open eyes and mouths."""
