"""Splits, the six metrics and significance tests."""
