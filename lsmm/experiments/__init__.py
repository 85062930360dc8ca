"""The hubness experiments, and the pages of the reference run."""
