"""Users' files in, canonical tables out."""
