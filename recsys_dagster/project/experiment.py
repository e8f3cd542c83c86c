"""The sections on experiments and exposure."""

from recsys_dagster.project.section import Section


class Experiment(Section):
    name: str


class Exposure(Section):
    pass
