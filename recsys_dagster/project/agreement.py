"""The rules that span sections of the project file."""

from collections.abc import Iterator
from datetime import date
from itertools import combinations
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from recsys_dagster.project.top_level import Project


def disagreements(project: Project) -> Iterator[str]:
    """Yield what one part of the file needs and another lacks."""
    yield from _sources(project)
    yield from _feedback(project)
    yield from _editors(project)
    yield from _experiments(project)
    if project.ready_file and "{date}" not in project.ready_file:
        yield 'ready_file needs {date} in it, as in "ready/{date}"'


def _sources(project: Project) -> Iterator[str]:
    items, users = project.items, project.users
    if project.learns_from_views and not project.views:
        yield '[views] is missing; without a log, set [labels] source = "llm"'
    if not project.learns_from_views:
        if not project.has_text:
            yield '[labels] source = "llm" needs [items] with title or card'
        if not users or not (users.generate or users.profile):
            yield '[labels] source = "llm" needs [users] with profile or generate'
    widths = {
        name: len(columns)
        for name, columns in {
            "[items] key": items and items.key,
            "[views] item": project.views and project.views.item,
            "[impressions] item": project.impressions and project.impressions.item,
        }.items()
        if columns
    }
    if len(set(widths.values())) > 1:
        counts = ", ".join(f"{name} has {width}" for name, width in widths.items())
        yield f"an item needs the same number of columns everywhere, but {counts}"
    if project.rights and not (items and len(project.rights.item) in (1, len(items.key))):
        yield "[rights] needs [items], and its item needs one column or as many as [items] key"
    if items and items.offer and not items.offer_order and not (users and users.offers):
        yield "[items] offer needs offer_order or [users] offers, or nobody could be offered anything"


def _feedback(project: Project) -> Iterator[str]:
    ranking, items = project.ranking, project.items
    if project.views and project.views.watched_per_duration and not (items and items.duration):
        yield "[views] watched_per_duration needs [items] duration"
    if ranking.repeats and not project.learns_from_views:
        yield '[ranking] repeats needs [labels] source = "views"'
    if ranking.rest_days and not ranking.repeats:
        yield "[ranking] rest_days needs repeats = true"


def _editors(project: Project) -> Iterator[str]:
    if project.quotas and not project.items:
        yield "[[quotas]] needs [items], whose columns its where names"
    size = project.list_size
    for pin in project.pins:
        if (pin.rank or 0) > size:
            yield f"the pin of {pin.item!r} has rank {pin.rank}, past the {size} places of its list"
    for quota in project.quotas:
        if (quota.at_least or 0) > size:
            yield f"the quota {quota.where!r} wants {quota.at_least} titles, and its list has {size} places"
    for one, other in combinations(project.pins, 2):
        first_day = max(one.start or date.min, other.start or date.min)
        if one.rank and one.rank == other.rank and one.holds_on(first_day) and other.holds_on(first_day):
            yield f"the pins of {one.item!r} and {other.item!r} both want rank {one.rank} on the same dates"


def _experiments(project: Project) -> Iterator[str]:
    experiment, exposure, shown = project.experiment, project.exposure, project.impressions
    if experiment and not project.learns_from_views:
        yield '[experiment] needs [labels] source = "views"'
    if experiment and not project.publish:
        yield "[experiment] needs [publish], which delivers each arm's lists"
    if experiment and any(arm.system == "cosine" for arm in experiment.arms):
        if not project.has_text:
            yield 'an arm with system = "cosine" needs [items] with title or card'
        elif project.retrieval.routes.get("text") == 0:
            yield 'an arm with system = "cosine" needs the text route, which [retrieval] routes turns off'
    if exposure.weigh_training and not (shown and shown.position):
        yield "[exposure] weigh_training needs [impressions] position"
    if exposure.shuffled_surfaces and not (shown and shown.position and shown.surface):
        yield "[exposure] shuffled_surfaces needs [impressions] surface and position"
    if exposure.randomised_share and not project.publish:
        yield "[exposure] randomised_share needs [publish]"
