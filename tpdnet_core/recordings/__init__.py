"""The pipeline over a whole recording: predict, evaluate-bag, extract and calibrate."""
