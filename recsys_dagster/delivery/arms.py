"""Offer each user the lists of their arm. Publishing then checks every arm's lists alike."""

from datetime import datetime

from recsys_dagster.errors import UserError
from recsys_dagster.experiments.assignment import (
    arm_of,
    design_digest,
    record_experiment,
    refuse_edits,
    running,
)
from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.store import Connection, Store, literal

__all__ = ["define_offered", "record_experiment"]


def define_offered(db: Connection, project: Project, store: Store, served_from: datetime) -> None:
    """While an experiment runs, replace the view `offered`. It reads `usual_lists` and `arm_lists`."""
    if project.experiment:
        refuse_edits(store, project.experiment)  # also when the edit moved the start into the future
    if not (experiment := running(project, served_from)):
        return
    [(built_for, cutoff)] = db.execute("select design, cutoff from arm_design").fetchall()
    if built_for != design_digest(experiment):
        raise UserError(
            f"The arms' lists of {cutoff} were built for another [experiment]. "
            f"Build them again with `recsys run --cutoff {cutoff}`."
        )
    ranker_arms = ", ".join(literal(arm.name) for arm in experiment.arms if arm.system == "ranker")
    offered = query("delivery/offered_by_arm").format(
        arm=arm_of(experiment), experiment=literal(experiment.name), ranker_arms=ranker_arms
    )
    db.execute(f"create or replace temp view offered as {offered}")
