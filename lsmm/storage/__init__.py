"""Models on disk, in a format that holds data and no code."""
