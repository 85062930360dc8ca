"""The one exact neighbour search that classifiers, learners and hubness measures share."""
