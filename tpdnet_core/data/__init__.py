"""Label formats, and the path from labels to training batches."""
