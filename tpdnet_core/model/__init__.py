"""The network, and the file that stores it."""
