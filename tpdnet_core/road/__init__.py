"""Lanes on the ground and over time."""
