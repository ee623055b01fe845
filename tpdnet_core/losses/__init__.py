"""Label assignment and the training objective."""
