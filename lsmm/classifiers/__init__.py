"""Nearest-neighbour classifiers for multi-label data."""
