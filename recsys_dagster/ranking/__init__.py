"""Features, the training set, the model and re-ranking."""
