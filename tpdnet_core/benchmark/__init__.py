"""Timings, sizes and memory, for `tpdnet benchmark`."""
