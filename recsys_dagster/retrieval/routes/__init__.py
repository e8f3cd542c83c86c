"""The routes, by the names that `[retrieval] routes` uses."""

from recsys_dagster.errors import UserError, refuse_clashes, suggestion
from recsys_dagster.plugins import load_plugin
from recsys_dagster.project import Project
from recsys_dagster.retrieval.routes.base import Route
from recsys_dagster.retrieval.routes.covisitation import Covisitation
from recsys_dagster.retrieval.routes.factorisation import Factorisation
from recsys_dagster.retrieval.routes.new_items import NewItems
from recsys_dagster.retrieval.routes.popularity import Popularity
from recsys_dagster.retrieval.routes.shared import Shared
from recsys_dagster.retrieval.routes.vectors import Cosine

# Where two routes rank a title alike, the earlier one gives the reason.
KINDS: dict[str, type[Route]] = {
    "popularity": Popularity,
    "people": Shared,
    "covisitation": Covisitation,
    "new": NewItems,
    "text": Cosine,
    "vectors": Cosine,
    "genres": Shared,
    "factorisation": Factorisation,
}


def routes_of(project: Project) -> dict[Route, int]:
    """Return the project's routes, not yet fitted, and how many titles each proposes."""
    routes: dict[Route, int] = {}
    for name, depth in project.retrieval.depths(project.list_size).items():
        if ":" in name:
            kind, name = load_plugin(project, name, Route), name.rpartition(":")[2].lower()
        elif name in KINDS:
            kind = KINDS[name]
        else:
            raise UserError(f"[retrieval] routes has no route {name!r}. {suggestion(name, KINDS)}")
        routes |= dict.fromkeys(kind.for_project(name, project), depth)
    # A route's name heads columns, and a vector column's name is also its space's.
    own = [route.name for route in routes if type(route) not in KINDS.values()]
    refuse_clashes(
        [*own, *(project.items.vectors if project.items else ())], {*KINDS, "user_id", "user_code", "vector"}
    )
    return routes
