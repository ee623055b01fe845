"""Lanes in, counts out."""
