"""Lines over time, in the image: ids, positions and smoothing."""
