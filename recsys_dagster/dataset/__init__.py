"""What is known at a cutoff: titles, users, their histories, and who may get what."""
