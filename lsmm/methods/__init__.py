"""The methods that the LSMM paper compares with, and its authors' later ILIA. See docs/methods.md."""
