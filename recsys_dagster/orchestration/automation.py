"""Jobs, schedules and sensors."""

import dagster as dg

from recsys_dagster.workspace import Workspace

CUTOFF_JOB = "build_cutoff"


def automation(workspace: Workspace) -> dg.Definitions:
    job = dg.define_asset_job(
        CUTOFF_JOB, dg.AssetSelection.all(), description="Build every asset of one cutoff."
    )
    return dg.Definitions(jobs=[job])
