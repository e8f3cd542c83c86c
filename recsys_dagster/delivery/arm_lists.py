"""The lists of the arms that are not the ranker's, with the same reserve of lower ranks."""

from datetime import timedelta

from recsys_dagster.dataset.eligibility import define_item_rules
from recsys_dagster.delivery.arms import design_digest
from recsys_dagster.delivery.assignment import arm_of, refuse_edits
from recsys_dagster.errors import UserError
from recsys_dagster.evaluation.outside_lists import PLACEHOLDER, read_outside_lists
from recsys_dagster.packaged import query
from recsys_dagster.project.experiment import Arm, Experiment
from recsys_dagster.project.ranking import kept_ranks
from recsys_dagster.ranking.simple_orders import COSINE, simple_lists
from recsys_dagster.sources.files import file_stamps, find_files
from recsys_dagster.store import Build, literal

MOST_WITHOUT_LIST = 0.25  # a few users are always newer than the other system's last run


def arm_files(build: Build) -> list[object]:
    """Describe the files of lists, so that a change in one builds the arms again."""
    assert build.project.experiment
    stamps: list[object] = []
    for pattern in filter(None, (arm.path for arm in build.project.experiment.arms)):
        try:
            dated = pattern.replace(PLACEHOLDER, build.cutoff.isoformat())
            stamps.append(file_stamps(find_files(build.project.folder, dated, "")))
        except UserError:  # the build says what is missing
            stamps.append(None)
    return stamps


def write_arm_lists(build: Build) -> None:
    db, experiment = build.db, build.project.experiment
    assert experiment
    refuse_edits(build.store, experiment)
    db.execute(
        "create table arm_design as select ? as design, ? as cutoff",
        [design_digest(experiment), build.cutoff],
    )
    db.execute(f"""
        create temp table assigned as select user_code, user_id, {arm_of(experiment)} as arm from listed_users;
        create table arm_lists (user_id text, arm text, series text, rank integer, score double, reason text)""")
    for arm in experiment.arms:
        if arm.system != "ranker":
            _define_simple_rows(build, arm)
            if arm.path:
                _insert_outside_lists(build, experiment, arm)
            db.execute(
                query("delivery/add_simple_rows"), {"arm": arm.name, "by_cosine": arm.system == COSINE}
            )
    served = build.inputs["ranker"].about.facts["gate"]["served"]
    if served != "ranker" and any(arm.system == "ranker" for arm in experiment.arms):
        build.note(f"The gate held the ranker back, so at this cutoff its arm is served {served} too.")


def _define_simple_rows(build: Build, arm: Arm) -> None:
    """Order the candidates of the arm's users. Popularity also fills up a file's short lists."""
    db = build.db
    order = COSINE if arm.system == COSINE else build.inputs["ranker"].about.facts["best_popularity"]
    db.execute(
        "create or replace temp table simple_rows (user_code int, title_code int, rank int, score double)"
    )
    depth = kept_ranks(build.project.list_size)
    for rows in simple_lists(db, [order], depth, f"from assigned where arm = {literal(arm.name)}"):
        db.register("simple", rows.select(["user_code", "title_code", "rank", "score"]))
        db.execute("insert into simple_rows from simple")


def _insert_outside_lists(build: Build, experiment: Experiment, arm: Arm) -> None:
    db, project = build.db, build.project
    try:
        read_outside_lists(db, project, str(arm.path), build.cutoff)
        define_item_rules(db, project, build.cutoff)
        db.execute(query("delivery/add_outside_rows"), {"arm": arm.name})
        [(users, without, short, viewers, viewers_without)] = db.execute(
            query("delivery/outside_coverage"), {"arm": arm.name, "list_size": project.list_size}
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
        if build.cutoff + timedelta(days=1) >= experiment.start:
            raise UserError(f"The arm {arm.name!r}: {error}") from None
        build.note(f"Before {experiment.start}, mend the arm {arm.name!r}: {error}")
        return
    if short:
        build.note(
            f"Of the {users:,} users of the arm {arm.name!r}, {arm.path} gives {without:,} no list and "
            f"{short - without:,} a short one, once seen and unplayable titles are dropped. Popular titles fill them."
        )
