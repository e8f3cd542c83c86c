"""The rules that span sections of the project file."""

from collections.abc import Iterator
from datetime import date
from itertools import combinations
from typing import TYPE_CHECKING

from recsys_dagster.errors import suggestion
from recsys_dagster.project.page import OF_VIEWED_KINDS, REPEATED_KINDS

if TYPE_CHECKING:
    from recsys_dagster.project.top_level import Project


def disagreements(project: Project) -> Iterator[str]:
    """Yield what one part of the file needs and another lacks."""
    yield from _sources(project)
    yield from _feedback(project)
    yield from _shelves(project)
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
    if not ranking.repeats and (ranking.rest_days or ranking.max_repeat_share < 1):
        yield f"[ranking] {'rest_days' if ranking.rest_days else 'max_repeat_share'} needs repeats = true"


def _shelves(project: Project) -> Iterator[str]:
    items, rights = project.items, project.rights
    needs = {
        "because_you_viewed": ("[views]", project.views),
        "again": ("[views]", project.views),
        "popular": ("[views]", project.views),
        "genre": ("[items] genre", items and items.genre),
        "next_episode": (
            "[views] and [items] episode_order",
            project.views and items and items.episode_order,
        ),
        "leaving_soon": (
            "available_until in [items] or [rights]",
            (items and items.available_until) or (rights and rights.available_until),
        ),
    }
    for place, shelf in enumerate(project.shelves):
        need, is_met = needs.get(shelf.kind, ("", True))
        if not is_met:
            yield f"the shelf {shelf.name!r} is of kind {shelf.kind}, which needs {need}"
        if shelf.where and not items:
            yield f"the shelf {shelf.name!r} needs [items], whose columns its where names"
        if any(shelf.name == earlier.name for earlier in project.shelves[:place]):
            yield f"two shelves have the name {shelf.name!r}"


def _editors(project: Project) -> Iterator[str]:
    if project.quotas and not project.items:
        yield "[[quotas]] needs [items], whose columns its where names"
    shelves = {shelf.name: shelf for shelf in project.shelves}
    sizes: dict[str | None, int] = {shelf.name: shelf.size for shelf in project.shelves}
    sizes[None] = project.list_size
    wants = [(f"the pin of {pin.item!r}", pin.shelf, pin.rank) for pin in project.pins]
    wants += [(f"the quota {quota.where!r}", quota.shelf, quota.at_least) for quota in project.quotas]
    for edit, name, places in wants:
        if name not in sizes:
            yield f"{edit} names {name!r}, which is no shelf. {suggestion(str(name), shelves)}".rstrip(". ")
        elif (places or 0) > sizes[name]:
            yield f"{edit} reaches to {places}, past the {sizes[name]} places of its list"
    for pin in project.pins:
        if (shelf := shelves.get(pin.shelf or "")) and shelf.kind in (*REPEATED_KINDS, *OF_VIEWED_KINDS):
            yield f"the pin of {pin.item!r} cannot go on a {shelf.kind} shelf, whose heading would be untrue of it"
    for one, other in combinations(project.pins, 2):
        first_day = max(one.start or date.min, other.start or date.min)
        is_same_place = one.rank and (one.shelf, one.rank) == (other.shelf, other.rank)
        if is_same_place and one.holds_on(first_day) and other.holds_on(first_day):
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
