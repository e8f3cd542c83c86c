"""Cards, embeddings and the card audit."""
