"""Inverse-examination weights for training: those that the corrected estimates use."""

from datetime import date

import numpy as np
import pyarrow as pa

from recsys_dagster.dataset.showings import curve_of_showings, define_showings, sets_served
from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.statistics.examination import inverse_weights
from recsys_dagster.store import Connection, Store


def view_weights(db: Connection, project: Project, store: Store, cutoff: date) -> pa.Table | None:
    """Return the `extra` weight of each first view that followed an impression, from rows up to `cutoff` alone.

    There is none unless the project asks for weights and the log identifies the curve.
    """
    if not project.exposure.weigh_training:
        return None
    define_showings(db, project, store, cutoff)
    if not (curve := curve_of_showings(db, only_shuffled=True)):
        return None
    positions = np.arange(len(curve.examination)) + 1
    weights = inverse_weights(curve.examination, positions, project.exposure.max_weight)
    return db.sql(query("ranking/view_weights"), params={"weights": weights.tolist()}).to_arrow_table()


def weights_digest(project: Project, store: Store, cutoff: date) -> object:
    """Describe what the weights depend on besides the sources and settings."""
    return sets_served(project, store, cutoff) if project.exposure.weigh_training else None
