"""Lanes on the ground, in metres."""
