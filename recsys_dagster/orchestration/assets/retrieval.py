"""From what is known to candidates."""

from datetime import date

from recsys_dagster.dataset.timeline import Known, Timeline
from recsys_dagster.orchestration.cutoff_asset import cutoff_asset
from recsys_dagster.plugins import plugin_sources
from recsys_dagster.project import Project
from recsys_dagster.retrieval.candidates import UNIQUE_KEYS, CandidateTable, write_candidates
from recsys_dagster.retrieval.routes import routes_of
from recsys_dagster.retrieval.stored_models import with_stored_models, write_models
from recsys_dagster.retrieval.tuned import Tuning, tuned_routes
from recsys_dagster.retrieval.user_vectors import UNIT_VECTORS, has_vectors, write_user_vectors
from recsys_dagster.store import Connection, Table


@cutoff_asset(group="retrieval", checks=[UNIT_VECTORS], when=has_vectors)
def user_embeddings(db: Connection, project: Project, cutoff: date, known: Known) -> Table:
    """One unit vector per user and space: their profile's, or the mean of their views, weighted by recency."""
    return write_user_vectors(db, Timeline(db, project, cutoff).dataset(), project.runtime.threads)


@cutoff_asset(group="retrieval")
def models(db: Connection, project: Project, cutoff: date, known: Known, tuning: Tuning | None) -> Table:
    """The model behind each route, fitted to what was known at the cutoff."""
    return write_models(db, Timeline(db, project, cutoff).dataset(), routes_of(project, tuned_routes(tuning)))


@cutoff_asset(
    group="retrieval",
    checks=[UNIQUE_KEYS],
    also_reads=lambda project: plugin_sources(project, project.retrieval.routes),
)
def candidates(
    db: Connection,
    project: Project,
    cutoff: date,
    known: Known,
    tuning: Tuning | None,
    models: Table,
    user_embeddings: Table | None,
) -> CandidateTable:
    """The unseen, playable titles that any route proposes to a user, with every route's score and rank."""
    dataset = Timeline(db, project, cutoff).dataset()
    routes = with_stored_models(
        db, dataset, routes_of(project, tuned_routes(tuning)), audience_size=len(dataset.users)
    )
    return write_candidates(db, dataset, routes, project.runtime)
