"""From labelled frames to trained weights."""
