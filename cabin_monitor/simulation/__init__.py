"""A seeded, scripted drive with known ground truth."""
