"""Scores of models and prediction files on labelled data sets."""
