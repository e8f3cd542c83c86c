"""`recsys init`: look at files, and propose a project file for them."""
