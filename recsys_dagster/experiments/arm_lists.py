"""The lists of the arms that are not the ranker's, with the same reserve of lower ranks."""

from datetime import date, timedelta

from recsys_dagster.dataset.barred import define_barred
from recsys_dagster.dataset.eligibility import define_item_rules
from recsys_dagster.errors import UserError
from recsys_dagster.experiments.assignment import arm_of, design_digest, refuse_edits
from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.project.experiment import Arm, Experiment
from recsys_dagster.project.ranking import kept_ranks
from recsys_dagster.ranking.trained import TrainedRanker
from recsys_dagster.retrieval.simple_orders import COSINE, simple_lists
from recsys_dagster.sources.files import file_stamps, find_files
from recsys_dagster.sources.outside_lists import PLACEHOLDER, read_outside_lists
from recsys_dagster.store import (
    Connection,
    Store,
    Table,
    literal,
)

MOST_WITHOUT_LIST = 0.25  # a few users are always newer than the other system's last run


def arm_files(project: Project, cutoff: date) -> list[object]:
    """Describe the files of lists, so that a change in one builds the arms again."""
    assert project.experiment
    stamps: list[object] = []
    for pattern in filter(None, (arm.path for arm in project.experiment.arms)):
        try:
            dated = pattern.replace(PLACEHOLDER, cutoff.isoformat())
            stamps.append(file_stamps(find_files(project.folder, dated, "")))
        except UserError:  # the build says what is missing
            stamps.append(None)
    return stamps


def write_arm_lists(
    db: Connection, project: Project, store: Store, cutoff: date, ranker: TrainedRanker
) -> Table:
    experiment, table = project.experiment, Table()
    assert experiment
    refuse_edits(store, experiment)
    db.execute(
        "create table arm_design as select ? as design, ? as cutoff", [design_digest(experiment), cutoff]
    )
    db.execute(query("experiments/assigned").format(arm=arm_of(experiment)))
    for arm in experiment.arms:
        if arm.system != "ranker":
            order = COSINE if arm.system == COSINE else str(ranker.best_popularity)
            _define_simple_rows(db, arm, order, kept_ranks(project.list_size))
            if arm.path:
                table.notes += _insert_outside_lists(db, project, cutoff, experiment, arm)
            reasons = project.reasons.model_dump()
            words = {"kinds": list(reasons), "sentences": list(reasons.values())}
            db.execute(
                query("experiments/add_simple_rows"),
                {"arm": arm.name, "by_cosine": arm.system == COSINE, **words},
            )
    if ranker.served != "ranker" and any(arm.system == "ranker" for arm in experiment.arms):
        table.notes.append(
            f"The gate held the ranker back, so at this cutoff its arm is served {ranker.served} too."
        )
    return table


def _define_simple_rows(db: Connection, arm: Arm, order: str, depth: int) -> None:
    """Order the candidates of the arm's users. Popularity also fills up a file's short lists."""
    db.execute(
        "create or replace temp table simple_rows (user_code int, title_code int, rank int, score double)"
    )
    for rows in simple_lists(db, [order], depth, f"from assigned where arm = {literal(arm.name)}"):
        db.register("simple", rows.select(["user_code", "title_code", "rank", "score"]))
        db.execute("insert into simple_rows from simple")


def _insert_outside_lists(
    db: Connection, project: Project, cutoff: date, experiment: Experiment, arm: Arm
) -> list[str]:
    """Return what to tell the person."""
    try:
        read_outside_lists(db, project, str(arm.path), cutoff)
        define_item_rules(db, project, cutoff)
        define_barred(db, project, cutoff)
        db.execute(query("experiments/add_outside_rows"), {"arm": arm.name, "plain": project.reasons.for_you})
        [(users, without, short, viewers, viewers_without)] = db.execute(
            query("experiments/outside_coverage"), {"arm": arm.name, "list_size": project.list_size}
        ).fetchall()
        if users and without == users:
            raise UserError(
                f"{arm.path} has no unseen, playable title for any of its users. Do the IDs match?"
            )
        if viewers_without > MOST_WITHOUT_LIST * viewers:
            raise UserError(
                f"{arm.path} has no list for {viewers_without:,} of the arm's {viewers:,} users with a history. "
                "Popular titles would stand in, and the test would compare against those. Export a list for each."
            )
    except UserError as error:
        if cutoff + timedelta(days=1) >= experiment.start:
            raise UserError(f"The arm {arm.name!r}: {error}") from None
        return [f"Before {experiment.start}, mend the arm {arm.name!r}: {error}"]
    return [
        f"Of the {users:,} users of the arm {arm.name!r}, {arm.path} gives {without:,} no list and "
        f"{short - without:,} a short one, once seen and unplayable titles are dropped. Popular titles fill them."
    ] * bool(short)
