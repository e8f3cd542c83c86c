"""Inverse-examination weights for training: those that the corrected estimates use."""

from datetime import date

import numpy as np

from recsys_dagster.experiments.exposure.curve import FLAT, inverse_weights
from recsys_dagster.experiments.exposure.showings import curve_of_showings, define_showings, sets_served
from recsys_dagster.project import Project
from recsys_dagster.store import Connection, Store


def define_view_weights(db: Connection, project: Project, store: Store, cutoff: date) -> bool:
    """Make the temp table `view_weights(user_id, series, weight)`, from rows up to `cutoff` alone.

    It holds each first view that followed an impression; any other view weighs 1.
    Return whether the curve is identified. If it is not, the table is empty.
    """
    define_showings(db, project, store, cutoff)
    curve = curve_of_showings(db, only_shuffled=True)
    examination = (curve or FLAT).examination
    weights = inverse_weights(examination, np.arange(len(examination)) + 1, project.exposure.max_weight)
    db.execute(
        """create or replace temp table view_weights as
           select user_id, series, ($weights::double[])[least(position, len($weights))] as weight
           from showings where viewed and position is not null and $identified""",
        {"weights": weights.tolist(), "identified": curve is not None},
    )
    db.execute("drop table showings")
    return curve is not None


def weights_digest(project: Project, store: Store, cutoff: date) -> object:
    """Describe what the weights depend on besides the sources and settings."""
    return sets_served(project, store, cutoff) if project.exposure.weigh_training else None
