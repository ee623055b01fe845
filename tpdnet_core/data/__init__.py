"""Labels on disk."""
