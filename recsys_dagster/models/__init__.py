"""What is learnt from a dataset and stored. Every model can be fitted, saved, loaded, and asked to score."""
