"""Cards and their embeddings."""
