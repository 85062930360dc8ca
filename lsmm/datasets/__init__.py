"""Reading data sets: the published ones and files of a user's own."""
