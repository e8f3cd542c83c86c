"""The sections on publishing and upkeep."""

from recsys_dagster.project.section import Section


class Publish(Section):
    path: str


class Operations(Section):
    pass
