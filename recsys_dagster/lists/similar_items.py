"""The table `similar_items`: more like this, for every title."""

from datetime import date

import numpy as np

from recsys_dagster.dataset.timeline import Timeline
from recsys_dagster.lists.rule_check import complaint, neighbour_breaks
from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.retrieval.neighbours import BASES, Neighbours
from recsys_dagster.store import Check, Connection, Table
from recsys_dagster.store.batches import append_all
from recsys_dagster.store.item_columns import carried_columns

SHOWN = 20
NEIGHBOURS_HOLD = Check(
    "nothing_unavailable", "Each neighbour may be played as its row says, recomputed from the sources."
)
CLOSED_UP = "row_number() over (partition by own.series order by rank)"
OWN_COLUMNS = ("similar_item_id", "similar_series", "similar_title", "basis", "min_age", "offer", "regions")


def write_similar_items(db: Connection, project: Project, cutoff: date) -> Table:
    dataset = Timeline(db, project, cutoff).dataset()
    db.execute(f"""
        create table neighbour_titles as
        select title_code, series, terms.* exclude (series)
        from title_rows left join (\n{query("lists/neighbour_terms")}) as terms using (series)
        order by title_code""")
    ages = "select coalesce(min_age::double, 'inf') as needs, coalesce(ceiling, 0) as ceiling from neighbour_titles"
    neighbours = Neighbours(dataset, *map(np.asarray, db.execute(ages).fetchnumpy().values()))
    append_all(db, ({"neighbour_rows": rows} for rows in neighbours.of_all(project.runtime.threads)))
    db.execute(f"create view neighbours as {query('lists/neighbours').format(bases=list(BASES))}")
    db.execute(f"create view similar_items as {_similar_items(project, 'neighbour_titles', 'rank')}")
    counts = dict(db.execute(query("lists/neighbour_counts"), {"count": SHOWN}).fetchall())
    rows = sum(counts.values())
    _define_listed(db, "neighbour_titles")
    breaks = neighbour_breaks(db, project, cutoff, project.end_of(cutoff))
    return Table(
        rows=rows,
        figures={f"share by {basis}": counts.get(code, 0) / max(rows, 1) for code, basis in enumerate(BASES)},
        problems={NEIGHBOURS_HOLD.name: complaint(breaks)},
    )


def close_up_neighbours(db: Connection, project: Project, terms: str) -> None:
    """Define `similar_items` again, by a query like lists/neighbour_terms.sql and less `blocked_series`."""
    db.execute(
        f"create or replace temp view neighbour_terms as from (\n{terms}) anti join blocked_series using (series)"
    )
    db.execute(
        f"create or replace temp view similar_items as {_similar_items(project, 'neighbour_terms', CLOSED_UP)}"
    )


def apply_rules_to_neighbours(db: Connection, project: Project) -> None:
    """Define `similar_items` and `listed_neighbours` by the rules that `db` holds now."""
    db.execute(f"create temp table newest_terms as {query('lists/neighbour_terms')}")
    close_up_neighbours(db, project, "from newest_terms")
    _define_listed(db, "neighbour_terms")


def _define_listed(db: Connection, terms: str) -> None:
    db.execute(
        f"create temp table listed_neighbours as {query('lists/listed_neighbours').format(terms=terms)}"
    )


def _similar_items(project: Project, terms: str, rank: str) -> str:
    carried = "".join(f", other.{column}" for column in carried_columns(project, OWN_COLUMNS))
    return query("lists/similar_items").format(terms=terms, rank=rank, carried=carried, count=SHOWN)
