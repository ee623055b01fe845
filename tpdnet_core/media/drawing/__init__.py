"""The parts of an overlay."""
