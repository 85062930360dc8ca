"""VoteLSMM, a metric that is trained on the loss of the neighbours' vote."""
