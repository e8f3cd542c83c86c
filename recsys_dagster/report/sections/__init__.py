"""The sections of a cutoff's page.

Each module has a `TITLE`, an `ORDER` and `content`, whose parameters name what it reads, as an asset's do.
It returns the variables of the template that bears the module's name, or None if the section does not apply.
"""
