"""The road renderer."""
