"""The sections of a cutoff's page.

Each module has a `TITLE`, an `ORDER` and `content(build)`, which returns the variables of the template
that bears the module's name, or None where the section does not apply.
"""
