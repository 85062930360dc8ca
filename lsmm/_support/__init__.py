"""Plumbing that every layer may use: files, locations, memory, progress, threads and validation."""
