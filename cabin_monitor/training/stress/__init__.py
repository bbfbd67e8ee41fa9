"""Stress: manifold reductions, and networks that fuse what they give."""
