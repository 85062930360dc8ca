"""From a data set to features, and their scalings. All is fitted on training rows only."""
