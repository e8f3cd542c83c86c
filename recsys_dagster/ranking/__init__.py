"""Labels, features, the training set, the ranker and its gate."""
