"""Plumbing that every layer may use: files, locations, memory, progress, threads and validation."""

# Squares of anything larger, summed over the features, could overflow float64.
LARGEST_FEATURE = 1e150
