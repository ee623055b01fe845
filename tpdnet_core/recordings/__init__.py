"""The pipeline over a whole recording: predict, evaluate-bag and extract."""
