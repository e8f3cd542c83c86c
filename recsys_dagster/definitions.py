"""The Definitions of the project that RECSYS_PROJECT names."""

from recsys_dagster.orchestration.graph import definitions_from_environment

defs = definitions_from_environment()
