"""Choose the routes' settings, which routes to keep and how much each proposes, on a few closed windows.

The windows are replayed once, with every route at twice its depth and every other setting as one more
route that only scores. A choice is then a subset of the features, and its worth that of a prior fitted to them.
"""

from copy import copy
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from recsys_dagster.dataset.timeline import Dataset
from recsys_dagster.project import Project
from recsys_dagster.ranking.examples import Examples
from recsys_dagster.ranking.features import Feature, all_features, features_of
from recsys_dagster.ranking.features.retrieval import route_features
from recsys_dagster.ranking.labels import Window
from recsys_dagster.ranking.prior import Prior
from recsys_dagster.ranking.replay import JUDGED_AT, replay
from recsys_dagster.retrieval.routes import Routes, built_in, routes_of
from recsys_dagster.retrieval.routes.over_models import ModelRoute
from recsys_dagster.retrieval.tuned import Tuned

ALTERNATIVES: dict[str, dict[str, tuple[float, ...]]] = {
    "ease": {"ridge": (4,), "half_life": (2,), "titles": (4000,)},
    "covisitation": {"half_life": (1, 32)},
    "next": {"half_life": (0.5,)},
    "factorisation": {"factors": (12, 80), "half_life": (1.5,)},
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
        self.open = [
            one.name
            for name, one in tuned
            if one.name in self.defaults and name not in project.retrieval.routes
        ]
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
        names = [feature.name for feature in self.features]
        sample = Examples.of(rows.filter(rows["is_sampled"]), names)
        standing = {name: name for name in self.defaults}  # which variant stands for each route
        prior = self._prior(sample, standing)
        settings: dict[str, dict[str, float]] = {}
        gains = {
            variant: self._prior(sample, standing | {name: variant}, prior).likelihood(sample)
            - prior.likelihood(sample)
            for variant, (name, _, _) in self.variants.items()
        }
        for variant in sorted(gains, key=gains.__getitem__):
            if gains[variant] > WORTH_A_CHANGE:
                name, key, value = self.variants[variant]
                standing[name], settings.setdefault(name, {})[key] = variant, value

        prior, worth = self._prior(sample, standing, prior), {}
        for name in self.open:
            others = {one: variant for one, variant in standing.items() if one != name}
            without = self._prior(sample, others, prior)
            worth[name] = prior.likelihood(sample) - without.likelihood(sample)
            if (
                worth[name] < WORTH_A_ROUTE
                and self.may_drop
                and (name not in LINKING or others.keys() & LINKING)
            ):
                standing, prior = others, without
        kept = max(
            filter(standing.__contains__, LINKING), key=lambda name: worth.get(name, np.inf), default=None
        )

        whole = Examples.of(rows, names)
        listed = whole.groups.best(prior.score(whole.values), JUDGED_AT)
        hits = listed[whole.labels[listed] > 0]
        ranks = {name: whole.values[names.index(f"{name}_rank"), hits] for name in self.defaults}
        depths, findings = (
            {name: depth * (1 + (name in self.open)) for name, depth in self.defaults.items()},
            [],
        )
        for name in self.open:
            elsewhere = np.any([ranks[one] <= depth for one, depth in depths.items() if one != name], axis=0)
            alone, usual = ranks[name][~elsewhere & (ranks[name] <= depths[name])], self.defaults[name]
            findings.append(Finding(name, worth[name], len(alone) / max(len(hits), 1)))
            # One more than were lost, so that a few hits cannot show that none would be.
            enough = (
                depth
                for depth in ((0, usual // 2) if name != kept else ())
                if (alone > depth).sum() + 1 <= LOST_HITS * len(hits)
            )
            depths[name] = next(enough, usual * (1 + int((alone > usual).sum() > LOST_HITS * len(hits) + 1)))
        unused = [name for name in self.open if name not in standing and not depths[name]]
        settings = {name: changes for name, changes in settings.items() if name not in unused}
        return Tuned(
            depths={name: depths[name] for name in self.open}, unused=unused, settings=settings
        ), findings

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

    def _prior(self, sample: Examples, standing: dict[str, str], start: Prior | None = None) -> Prior:
        left_out = {*self.defaults, *self.variants} - set(standing.values())
        columns = [
            place for place, one in enumerate(self.features) if one.linear and one.route not in left_out
        ]
        return Prior.fit(sample, columns, start)
