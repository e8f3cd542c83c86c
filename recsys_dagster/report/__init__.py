"""One HTML page per cutoff, and one across cutoffs. They open with no network and run no script."""
