"""Tables, figures and pages, made from stored results. Nothing here reads a data set or fits a model."""
