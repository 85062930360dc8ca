"""Turning a data set into dense features, fitted on training rows only."""
