"""The sources: users' files as canonical tables."""

import dagster as dg

from recsys_dagster.project import Project
from recsys_dagster.workspace import Workspace


def source_names(project: Project) -> list[str]:
    sections = {
        "views": project.views,
        "catalog": project.items,
        "users": project.users,
        "impressions": project.impressions,
    }
    return [name for name, section in sections.items() if section]


def source_assets(workspace: Workspace) -> dg.AssetsDefinition:
    raise NotImplementedError
