"""From a data set to a fitted, named model."""
