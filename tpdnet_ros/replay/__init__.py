"""Playing frames into the live node: `replay`, the demo and their sandbox."""
