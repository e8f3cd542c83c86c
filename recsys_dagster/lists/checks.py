"""The independent rule check, as the checks that lists pass before they are published."""

from recsys_dagster.lists.rule_check import complaint, rule_breaks
from recsys_dagster.store import Build, Check


def _broken_rules(build: Build) -> dict[str, int]:
    project, facts = build.project, build.about.facts
    if "rule_breaks" not in facts:  # one pass serves all three checks
        lists = f"""(select user_id, item_id
                     from ranked_rows join ranked_users using (user_code) join ranked_items using (item_code)
                     where rank <= {project.list_size} or user_id is null)"""
        facts["rule_breaks"] = rule_breaks(
            build.db,
            project,
            build.cutoff,
            project.end_of(build.cutoff),
            lists,
            default_lists="default_lists",
        )
    return facts["rule_breaks"]


def _rule_check(name: str, description: str, covers: set[str] | None) -> Check:
    def find(build: Build) -> str | None:
        broken = _broken_rules(build)
        rules = covers or broken.keys() - {"seen", "series_twice"}
        return complaint({rule: rows for rule, rows in broken.items() if rule in rules})

    return Check(name, description, find)


LIST_CHECKS = [
    _rule_check(
        "nothing_unavailable",
        "Rights, regions, flags, age and offers hold, recomputed from the sources.",
        None,
    ),
    _rule_check("nothing_seen", "No list holds a title that its user has viewed.", {"seen"}),
    _rule_check("unique_keys", "No list holds a title twice.", {"series_twice"}),
]
