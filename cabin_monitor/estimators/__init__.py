"""Stages that work on windows of evidence."""
