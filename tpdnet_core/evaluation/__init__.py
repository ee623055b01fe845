"""Scores of models and prediction files, on data sets and bags."""
