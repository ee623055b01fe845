"""Pixel encodings, frames from images, videos and bags, and drawing."""
