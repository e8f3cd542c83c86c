"""The sections on experiments and exposure."""

from datetime import date
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from recsys_dagster.project.section import Columns, Section
from recsys_dagster.project.sources import Source

MetricName = Literal["views", "starts", "reach", "watch_time", "drop_off", "retention", "purchases"]

# The keys of [experiment.events] that a metric needs. The others come from the view log.
EVENT_KEYS: dict[str, tuple[str, ...]] = {
    "starts": ("starts",),
    "reach": ("reached", "starts"),
    "watch_time": ("watch_time",),
    "drop_off": ("drop_offs", "starts"),
    "purchases": ("purchases",),
}
EVENT_FIGURES = ("starts", "reached", "watch_time", "drop_offs", "retained", "purchases")


class Arm(Section):
    """One arm of an experiment."""

    name: str = Field(min_length=1)
    """Names the arm in the serving log and the report."""
    share: float = Field(gt=0, lt=1)
    """Its share of the users. Users left over get the usual lists and are not analysed."""
    system: Literal["ranker", "cosine", "popularity"] | None = None
    """The order of its lists. Give this or `path`."""
    path: str | None = None
    """A file or glob of another system's lists, with the columns `user_id`, `item_id` and `rank`."""

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if (self.system is None) == (self.path is None):
            raise ValueError(f"the arm {self.name!r} needs exactly one of `system` and `path`")
        return self


class Events(Source):
    """The service's own events or daily figures."""

    user: str
    """The column of user IDs."""
    time: str
    """The column that holds the event's time, or the figures' date."""
    kind: str | None = None
    """For one row per event: the column that says which. The counts below then name its values."""
    starts: str | None = None
    """The count of titles started."""
    reached: str | None = None
    """The count of starts that reached 25% of the title."""
    drop_offs: str | None = None
    """The count of starts that were abandoned."""
    purchases: str | None = None
    """The count of rentals and purchases (TVOD)."""
    retained: str | None = None
    """Above zero when the user is still a customer. Without it, retention counts views and starts."""
    watch_time: str | None = None
    """The column of time watched, in any one unit. It is a column with `kind` too."""

    @model_validator(mode="after")
    def _maps_something(self) -> Self:
        if not any(getattr(self, figure) for figure in EVENT_FIGURES):
            raise ValueError(f"map at least one of {', '.join(EVENT_FIGURES)}")
        return self


class Experiment(Section):
    """An A/B test of the published lists."""

    name: str = Field(min_length=1)
    """Names the experiment and salts the assignment: a new name draws the arms afresh."""
    start: date
    """The first date on which users see their arm's lists: those of the cutoff before it."""
    arms: tuple[Arm, ...] = Field(min_length=2)
    """The arms, as `[[experiment.arms]]` tables. The first is the control."""
    primary: MetricName = "views"
    """The metric that an arm must improve."""
    smallest_gain: float = Field(default=0.02, gt=0, le=1)
    """The smallest relative gain worth finding. It sets the days needed, and when to give up."""
    guardrails: dict[MetricName, Annotated[float, Field(gt=0, lt=1)]] = {}
    """Metrics that must not get worse, each with the relative loss tolerated: `{ watch_time = 0.02 }`."""
    events: Events | None = None
    """The table behind every metric but `views` and `retention`."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len({arm.name for arm in self.arms}) < len(self.arms):
            raise ValueError("two arms have the same name")
        if (total := sum(arm.share for arm in self.arms)) > 1 + 1e-9:
            raise ValueError(f"the arms' shares add up to {total:g}, which is more than 1")
        if self.primary in self.guardrails:
            raise ValueError(f"{self.primary} is the primary metric, so it cannot also be a guardrail")
        for metric in (self.primary, *self.guardrails):
            if missing := self.unmapped(metric):
                raise ValueError(f"the metric {metric} needs {' and '.join(missing)} in [experiment.events]")
        return self

    def unmapped(self, metric: str) -> list[str]:
        """Return the keys of [experiment.events] that `metric` needs and lacks."""
        return [key for key in EVENT_KEYS.get(metric, ()) if not getattr(self.events, key, None)]


class Exposure(Section):
    """Correction for the position at which a title was shown."""

    randomised_share: float = Field(default=0, ge=0, le=1)
    """The share of published lists whose order is shuffled, drawn afresh each day. 0.02 is typical."""
    shuffled_surfaces: Columns = ()
    """Values of `[impressions] surface` whose order the service itself shuffles at random."""
    max_weight: float = Field(default=10, ge=1)
    """Inverse-examination weights are clipped here: lower means less noise and more bias."""
    weigh_training: bool = False
    """Weigh training by inverse examination, once shuffled lists identify the curve."""
