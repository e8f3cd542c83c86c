"""What can be said of lists before anyone has seen them."""

import pyarrow as pa

from recsys_dagster.packaged import query
from recsys_dagster.store import Build

SAMPLE = 5_000
MEANINGS = {
    "coverage": "The share of eligible titles that are in some list.",
    "concentration": "The share of all places that go to one list's worth of the most listed titles.",
    "novelty": "How little viewed the listed titles are, in bits: each bit halves the audience.",
    "diversity": "How unlike two titles of one list are in genre, from 0 (alike) to 1 (nothing shared).",
    "same_list_share": "The share of users who get the commonest list, in any order.",
}


def eligible_titles(build: Build) -> int:
    return build.value("select count(distinct series) from eligible_items")


def health_of_systems(build: Build) -> pa.Table:
    """Measure `system_lists` on `sampled_users`."""
    build.db.execute("""
        create temp view health_lists as
        select system, user_code as person, title_code as title
        from system_lists semi join sampled_users using (user_code)
        where not starts_with(system, 'popularity_');
        create temp view health_titles as
        select title_code as title, genres, log2((select count(*) from listed_users) / (viewers + 1)) as bits
        from titles""")
    return _measure(build)


def health_of_recommendations(build: Build) -> pa.Table:
    """Measure the served lists of a project that has no views, and so no novelty."""
    build.db.execute("""
        create or replace temp view health_lists as
        select 'served' as system, user_id as person, series as title
        from (select user_id, item_id from recommendations) join eligible_items using (item_id);
        create or replace temp view health_titles as
        select series as title, arg_min(genres, item_id) as genres, null::double as bits
        from eligible_items group by series""")
    return _measure(build)


def _measure(build: Build) -> pa.Table:
    parameters = {"list_size": build.project.list_size, "eligible": eligible_titles(build)}
    return build.db.sql(query("evaluation/list_health"), params=parameters).to_arrow_table()
