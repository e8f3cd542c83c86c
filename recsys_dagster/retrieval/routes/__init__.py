"""The routes, by the names that `[retrieval] routes` uses."""

from recsys_dagster.dataset.titles import TEXT
from recsys_dagster.errors import UserError, refuse_clashes, suggestion
from recsys_dagster.models.cosine import Cosine, CosineSettings
from recsys_dagster.models.covisitation import Covisitation, ViewedNext
from recsys_dagster.models.ease import Ease
from recsys_dagster.models.factorisation import Factorisation, Starts
from recsys_dagster.models.new_titles import NewTitles
from recsys_dagster.models.popularity import Popularity
from recsys_dagster.models.shared import Shared, SharedSettings
from recsys_dagster.plugins import load_plugin
from recsys_dagster.project import Project
from recsys_dagster.retrieval.routes.base import Route
from recsys_dagster.retrieval.routes.over_models import (
    FAVOURITES,
    FavouritesRoute,
    HeadRoute,
    LinkRoute,
    ModelRoute,
    NewRoute,
    PopularRoute,
    ProfileRoute,
    VectorRoute,
)
from recsys_dagster.retrieval.tuned import UNTUNED, Tuned

Routes = dict[Route, int]
"""Each route, and how many titles it proposes. Where several have a reason for a title, the earliest gives it."""


def built_in(project: Project) -> dict[str, list[ModelRoute]]:
    """Return the routes under each name: none where the project lacks their input."""
    items = project.items
    people = LinkRoute("people", Shared, "With {shared}, like {viewed}", SharedSettings(field="people"))
    genres = LinkRoute("genres", Shared, "{shared}, like {viewed}", SharedSettings(field="genres"))

    def cosine(space: str) -> ModelRoute:
        return VectorRoute(space, Cosine, "Similar to {viewed}", CosineSettings(space=space), linear=True)

    return {
        "popularity": [PopularRoute("popularity", Popularity, "Popular now")],
        "new": [NewRoute("new", NewTitles, "New")],
        FAVOURITES: [FavouritesRoute()] if project.ranking.repeats else [],
        "people": [people] if items and items.people else [],
        "ease": [HeadRoute("ease", Ease, "Because you viewed {viewed}")],
        "covisitation": [LinkRoute("covisitation", Covisitation, "Because you viewed {viewed}")],
        "next": [LinkRoute("next", ViewedNext, "Often viewed after {viewed}")],
        "text": [cosine(TEXT)] if project.has_text else [],
        "vectors": [cosine(space) for space in (items.vectors if items else ())],
        "genres": [genres] if items and items.genre else [],
        "factorisation": [
            HeadRoute("factorisation", Factorisation, "Viewed by people with your taste", linear=True)
        ],
        "starts": [HeadRoute("starts", Starts, "Viewed by people with your taste", linear=True)]
        * project.has_skips,
    }


def routes_of(project: Project, tuned: Tuned = UNTUNED) -> Routes:
    """Return the project's routes, not yet fitted."""
    if not project.learns_from_views:
        return {ProfileRoute(labelled_depth(project)): labelled_depth(project)}
    known, routes, own = built_in(project), Routes(), []
    depths, fixed = project.retrieval.depths(project.list_size), project.retrieval.settings
    for name in (*depths, *fixed):
        if name not in known and (":" not in name or name in fixed):
            raise UserError(f"[retrieval] has no route {name!r}. {suggestion(name, known)}")
    for name in filter(depths.__contains__, known):
        for route in known[name]:
            route.configure(tuned.settings.get(route.name, {}) | fixed.get(name, {}))
            if route.name not in tuned.unused or route.name == TEXT:  # cosine order is always a baseline
                routes[route] = tuned.depths.get(route.name, depths[name])
    for name in (name for name in depths if ":" in name):
        own.append(name.rpartition(":")[2].lower())
        routes[load_plugin(project, name, Route)(own[-1])] = depths[name]
    # A route's name heads columns, and a vector column's name is also its space's.
    refuse_clashes(
        [*own, *(route.name for route in known["vectors"])], {*known, "user_id", "user_code", "vector"}
    )
    return routes


def labelled_depth(project: Project) -> int:
    """Return how many candidates each user has when an LLM labels them all."""
    return max(project.labels.candidates, project.list_size)
