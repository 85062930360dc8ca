"""Metric learners."""
