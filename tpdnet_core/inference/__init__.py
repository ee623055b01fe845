"""From one frame to its lanes."""
