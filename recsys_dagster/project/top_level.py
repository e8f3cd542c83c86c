"""The top level of the project file."""

from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import Self
from zoneinfo import ZoneInfo

from pydantic import Field, model_validator

from recsys_dagster.project.agreement import disagreements
from recsys_dagster.project.content import Embedding
from recsys_dagster.project.days import date_at, start_of
from recsys_dagster.project.experiment import Experiment, Exposure
from recsys_dagster.project.llm import Labels, Llm
from recsys_dagster.project.page import Pin, Quota, Reasons, Shelf
from recsys_dagster.project.publish import Operations, Publish
from recsys_dagster.project.ranking import Ranking, Retrieval, Runtime
from recsys_dagster.project.section import Section, Zone
from recsys_dagster.project.sources import Impressions, Items, Rights, Users, Views


class Project(Section):
    file: Path = Field(exclude=True)
    """Where the project file lies. Not a key."""
    name: str = Field(min_length=1)
    """Names the project in the UI and in reports."""
    timezone: Zone = "UTC"
    """An IANA zone. Days and cutoffs end in it."""
    first_cutoff: date = Field(ge=date(1971, 1, 1))
    """The first partition. There is one for each day from then until yesterday."""
    horizon_days: int = Field(default=7, ge=1, le=366)
    """The length of the label window. Every time scale follows it."""
    list_size: int = Field(default=10, ge=1, le=500)
    """Items per list."""
    complete_through: date | None = None
    """The last date that the sources hold in full. By default, the date of the latest view."""
    ready_file: str | None = None
    """A path such as `ready/{date}`. That file says that its date is whole. A later dump waits for it."""

    views: Views | None = None
    items: Items | None = None
    rights: Rights | None = None
    users: Users | None = None
    impressions: Impressions | None = None
    embedding: Embedding = Embedding()
    retrieval: Retrieval = Retrieval()
    ranking: Ranking = Ranking()
    reasons: Reasons = Reasons()
    shelves: tuple[Shelf, ...] = ()
    pins: tuple[Pin, ...] = ()
    quotas: tuple[Quota, ...] = ()
    labels: Labels = Labels()
    llm: Llm = Llm()
    publish: Publish | None = None
    operations: Operations = Operations()
    experiment: Experiment | None = None
    exposure: Exposure = Exposure()
    runtime: Runtime = Runtime()

    @model_validator(mode="after")
    def _sections_agree(self) -> Self:
        if problems := list(disagreements(self)):
            raise ValueError("; ".join(problems))
        return self

    @property
    def folder(self) -> Path:
        """The folder that paths are relative to."""
        return self.file.parent

    @property
    def learns_from_views(self) -> bool:
        return self.labels.source == "views"

    @property
    def is_graded(self) -> bool:
        """Whether the log tells how much each view was liked."""
        return self.views is not None and self.views.is_graded

    @property
    def has_skips(self) -> bool:
        """Whether a row of the log can have grade 0."""
        return self.views is not None and (bool(self.views.watched) or 0 in self.views.actions.values())

    @property
    def has_text(self) -> bool:
        return self.items is not None and bool(self.items.title or self.items.card)

    def end_of(self, day: date) -> datetime:
        """Return the instant at which `day` ends, in UTC. It holds on a day with no midnight too."""
        return start_of(day + timedelta(days=1), self.timezone)

    def window_end(self, cutoff: date) -> date:
        """Return the last date of the label window that follows `cutoff`."""
        return cutoff + timedelta(days=self.horizon_days)

    def today(self) -> date:
        """Return the first date that has not ended, here or for Dagster, whose partitions go by Python."""
        now = datetime.now(UTC)
        return min(date_at(now, self.timezone), now.astimezone(ZoneInfo(self.timezone)).date())
