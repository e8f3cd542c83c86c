"""Choose the routes' settings, which routes to keep and how much each proposes, on a few closed windows.

The windows are replayed once, with every route at twice its depth and every other setting as one more
route that only scores. A choice is then a subset of the features, and its worth that of a prior fitted to them.
"""

from copy import copy
from dataclasses import dataclass
from functools import cache

import numpy as np
import pyarrow as pa

from recsys_dagster.dataset.timeline import Dataset
from recsys_dagster.dataset.titles import TEXT
from recsys_dagster.project import Project
from recsys_dagster.ranking.examples import Examples
from recsys_dagster.ranking.features import Feature, all_features, features_of
from recsys_dagster.ranking.features.retrieval import route_features
from recsys_dagster.ranking.labels import JUDGED_AT, Window
from recsys_dagster.ranking.prior import Prior
from recsys_dagster.ranking.replay import replay
from recsys_dagster.retrieval.routes import Routes, built_in, routes_of
from recsys_dagster.retrieval.routes.over_models import ModelRoute
from recsys_dagster.retrieval.simple_orders import COSINE
from recsys_dagster.retrieval.tuned import Tuned

ALTERNATIVES: dict[str, dict[str, tuple[float, ...]]] = {
    "ease": {"ridge": (4,), "half_life": (2,), "titles": (4000,)},
    "covisitation": {"half_life": (0.5, 32)},
    "next": {"half_life": (0.5,)},
    "factorisation": {"factors": (12, 80), "half_life": (1.5,)},
    "starts": {"factors": (12,)},
}
WORTH_A_CHANGE = 0.003  # in the prior's likelihood
WORTH_A_ROUTE = 0.005
LOST_HITS = 0.008  # of all hits: what a shallower route may lose. Others take their places, so it costs less.
LINKING = (
    "ease",
    "covisitation",
    "next",
)  # the best of these always stays, so that lists reach the long tail


@dataclass
class Finding:
    """What the search made of one route."""

    route: str
    gain: float
    """What its features add to the likelihood, beside those of the routes that were still in use."""
    sole_hits: float
    """The share of the hits that it alone proposed."""


class RouteSearch:
    def __init__(self, project: Project) -> None:
        self.project, fixed = project, project.retrieval.settings
        self.defaults = {route.name: depth for route, depth in routes_of(project).items()}
        # The costliest come first, so that of two that say the same it is they that go.
        tuned = [
            (name, route) for name, own in built_in(project).items() for route in own if route.reads_history
        ]
        tuned.sort(key=lambda entry: ("text", "vectors", "people", "ease", "next", entry[0]).index(entry[0]))
        has_cosine_arm = project.experiment and any(arm.system == COSINE for arm in project.experiment.arms)
        as_set = {*project.retrieval.routes, *([TEXT] if has_cosine_arm else [])}
        self.open = [one.name for name, one in tuned if one.name in self.defaults and name not in as_set]
        self.variants = {
            f"{name} {key} {value}": (name, key, value)
            for name, settings in ALTERNATIVES.items()
            for key, values in settings.items()
            for value in values
            if name in self.defaults and key not in fixed.get(name, {})
        }
        routes, usual = self._routes(), features_of(project)
        in_use, defined = {one.name for one in usual}, {one.name: one for one in all_features(project)}
        ranks = [defined[f"{name}_rank"] for name in self.defaults]
        varied = [
            feature
            for route in routes
            if route.name in self.variants
            for feature in route_features(route)
            if feature.name.replace(route.name, self.variants[route.name][0]) in in_use
        ]
        self.features: list[Feature] = [*(one for one in (*usual, *varied) if one.linear), *ranks]
        # A feature that the project file names, or a team's own, may read any route's scores.
        self.may_drop = set(project.ranking.features) <= {one.family for one in defined.values()}

    def rows(self, dataset: Dataset, window: Window) -> pa.Table:
        return replay(self._routes(), self.features, dataset, window).rows

    def choose(self, rows: pa.Table) -> tuple[Tuned, list[Finding]]:
        judge = _Judge(self.features, rows.filter(rows["is_sampled"]), {*self.defaults, *self.variants})
        standing, settings = self._settings(judge)
        in_use, gains = self._earning(judge, standing)
        whole = Examples.of(rows, [feature.name for feature in self.features])
        listed = whole.groups.best(judge.prior(in_use).score(whole.values), JUDGED_AT)
        hits = listed[whole.labels[listed] > 0]
        ranks = {name: whole.values[whole.features.index(f"{name}_rank"), hits] for name in self.defaults}
        linking = [name for name in LINKING if standing.get(name) in in_use]
        depths, sole_hits = self._depths(
            ranks, max(linking, key=lambda name: gains.get(name, 1), default=None)
        )
        unused = [name for name in self.open if standing[name] not in in_use and not depths[name]]
        settings = {name: changes for name, changes in settings.items() if name not in unused}
        findings = [Finding(name, gains[name], sole_hits[name]) for name in self.open]
        return Tuned(depths=depths, unused=unused, settings=settings), findings

    def _settings(self, judge: _Judge) -> tuple[dict[str, str], dict[str, dict[str, float]]]:
        """Return the variant that stands for each route, and every setting that beats its default."""
        standing, usual = {name: name for name in self.defaults}, frozenset(self.defaults)
        gains = {
            variant: judge.worth(usual - {name} | {variant}) - judge.worth(usual)
            for variant, (name, _, _) in self.variants.items()
        }
        settings: dict[str, dict[str, float]] = {}
        for variant in sorted(gains, key=gains.__getitem__):
            if gains[variant] > WORTH_A_CHANGE:
                name, key, value = self.variants[variant]
                standing[name], settings.setdefault(name, {})[key] = variant, value
        return standing, settings

    def _earning(self, judge: _Judge, standing: dict[str, str]) -> tuple[frozenset[str], dict[str, float]]:
        """Take out each route in turn. Return the variants whose scores are worth keeping, and what each adds."""
        in_use, gains = frozenset(standing.values()), {}
        for name in self.open:
            gains[name] = judge.worth(in_use) - judge.worth(in_use - {standing[name]})
            if gains[name] < WORTH_A_ROUTE and self.may_drop:
                in_use -= {standing[name]}
        linking = [standing[name] for name in LINKING if name in standing]
        if linking and in_use.isdisjoint(linking):
            in_use = max((in_use | {variant} for variant in linking), key=judge.worth)
        return in_use, gains

    def _depths(
        self, ranks: dict[str, np.ndarray], kept: str | None
    ) -> tuple[dict[str, int], dict[str, float]]:
        """Cut each route in turn, by its `ranks` of the hits. Also return the share that it alone proposed."""
        depths, shares = (
            {name: depth * (1 + (name in self.open)) for name, depth in self.defaults.items()},
            {},
        )
        for name in self.open:
            elsewhere = np.any([ranks[one] <= depth for one, depth in depths.items() if one != name], axis=0)
            alone, usual = ranks[name][~elsewhere & (ranks[name] <= depths[name])], self.defaults[name]
            shares[name], may_lose = len(alone) / max(len(elsewhere), 1), LOST_HITS * len(elsewhere)
            # One hit either way, so that a few cannot move it from the usual depth.
            enough = (
                depth for depth in (0, usual // 2) if name != kept and (alone > depth).sum() + 1 <= may_lose
            )
            depths[name] = next(enough, 2 * usual if (alone > usual).sum() - 1 > may_lose else usual)
        return {name: depths[name] for name in self.open}, shares

    def _routes(self) -> Routes:
        """Return new routes, since each window fits its own."""
        routes = {
            route: depth * (1 + (route.name in self.open)) for route, depth in routes_of(self.project).items()
        }
        by_name = {route.name: route for route in routes if isinstance(route, ModelRoute)}
        for variant, (name, key, value) in self.variants.items():
            route = copy(by_name[name])
            route.configure({key: value})
            route.name, routes[route] = variant, 0
        return routes


class _Judge:
    """Fits a prior to every other window and tries it on the rest, and then the other way round."""

    def __init__(self, features: list[Feature], rows: pa.Table, routes: set[str]) -> None:
        self.features, self.routes, self.worth = features, routes, cache(self._worth)
        is_odd = np.unique(rows["cutoff"].to_numpy(), return_inverse=True)[1] % 2 == 1
        halves = (rows.filter(is_odd), rows.filter(~is_odd)) if is_odd.any() else (rows,)
        self.halves = [Examples.of(half, [feature.name for feature in features]) for half in halves]
        self.last: list[Prior | None] = [None] * len(halves)

    def prior(self, in_use: frozenset[str], half: int = -1) -> Prior:
        left_out = self.routes - in_use
        columns = [
            place for place, one in enumerate(self.features) if one.linear and one.route not in left_out
        ]
        self.last[half] = fitted = Prior.fit(self.halves[half], columns, self.last[half])
        return fitted

    def _worth(self, in_use: frozenset[str]) -> float:
        tried = [self.prior(in_use, half).likelihood(other) for half, other in enumerate(self.halves[::-1])]
        return float(np.average(tried, weights=[len(other) for other in self.halves[::-1]]))
