"""Routes that propose candidates, and their merge."""
