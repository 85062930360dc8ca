"""One file per format, each from bytes to a table of raw cells."""
