"""Shuffle a small share of the lists, so that position can be told apart from relevance."""

from datetime import datetime

from recsys_dagster.delivery.period import local_date
from recsys_dagster.experiments.assignment import draw
from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.store import Connection


def shuffle_lists(db: Connection, project: Project, served_from: datetime) -> None:
    """Give the day's share of users in `lists` a uniformly random order, and each row its probability.

    Users and orders are drawn afresh each day, and alike in every arm.
    """
    if share := project.exposure.randomised_share:
        salt = f"shuffle {local_date(project, served_from)}"
        db.execute(query("delivery/shuffle_lists").format(draw=draw(salt)), {"salt": salt, "share": share})
