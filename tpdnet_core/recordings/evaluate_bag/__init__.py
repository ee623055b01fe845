"""Judging the pipeline on a recording."""
