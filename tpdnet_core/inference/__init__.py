"""From an image to lanes."""
