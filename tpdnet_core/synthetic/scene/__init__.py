"""The parts of a rendered scene, and the picture that they make."""
