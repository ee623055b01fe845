"""Argument parsing for the commands."""
