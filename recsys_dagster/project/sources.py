"""The sections that map users' columns to roles."""

import codecs
from typing import Annotated, Literal, Self

from pydantic import Field, FiniteFloat, field_validator, model_validator

from recsys_dagster.project.section import Columns, Section, Zone

FEEDBACK = ("rating", "watched", "action")
GRADING = {
    "rating_grades": "rating",
    "watched_grades": "watched",
    "watched_per_duration": "watched",
    "actions": "action",
}


class Source(Section):
    path: str = Field(min_length=1)
    """A file, folder or glob, relative to the project file."""
    encoding: str = "utf-8"
    """The encoding of text files, such as `shift_jis`, `cp1252` or `utf-16`."""
    quote: Literal['"', "'", ""] = '"'
    """What encloses a CSV value that holds a delimiter or a line break. Empty if quotes are plain text."""
    columns: Columns = ()
    """The names of the columns, in order, for CSV files that have no header, or one of the wrong width."""
    null_values: Columns = ()
    """Further marks for "no value", such as `["-", "guest"]`, in any column."""
    timezone: Zone | None = None
    """The zone of this source's times that have none. By default, the project's."""
    time_format: str | None = None
    """A strptime format such as `%d/%m/%Y %H:%M`, tried before the usual forms."""
    max_bad_share: float = Field(default=0.05, ge=0, le=1)
    """The run stops when a larger share of the rows is bad. Up to three bad rows never stop it."""

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            "a".encode(name)
        except LookupError:
            raise ValueError(f"{name!r} is not an encoding such as 'utf-8' or 'shift_jis'") from None
        return codecs.lookup(name).name


class Overwritable(Source):
    """A source that may lose its past, and is then archived."""

    max_shrink: float | None = Field(default=None, ge=0, le=1)
    """The share of rows that may vanish without stopping the run: by default 0.02 of views, 0.4 of a table."""


class Views(Overwritable):
    """The viewing log."""

    user: str
    """The column of the user's ID."""
    item: Columns = Field(min_length=1)
    """The column of the item's ID, or one for each column of `[items] key`."""
    time: str | None = None
    """The column of the time, in an event log. Set this or `last_time`."""
    last_time: str | None = None
    """The column of the time, in a table with one row per user and item that a re-watch overwrites."""
    device: str | None = None
    """The column of the device."""
    where: str | None = Field(default=None, min_length=1)
    """A SQL condition on the log's own columns, such as `seconds >= 30`. Other rows are left out."""
    rating: str | None = None
    """The column of the user's rating. It needs `rating_grades`."""
    rating_grades: tuple[FiniteFloat, ...] = Field(default=(), max_length=3)
    """The least rating for grades 1, 2 and 3, such as `[3, 4, 5]`. A rating below the first is a dislike."""
    watched: str | None = None
    """The column of how much was watched: a share of the title, or a time to divide by `[items] duration`."""
    watched_grades: tuple[FiniteFloat, ...] = Field(default=(0.25, 0.9), min_length=1, max_length=3)
    """The least `watched` for grades 1, 2 and 3. Below the first is grade 0: started and left."""
    watched_per_duration: FiniteFloat | None = Field(default=None, gt=0)
    """Where `watched` is a time: how many of its units make one of `[items] duration`. Seconds to minutes is 60."""
    action: str | None = None
    """The column of what the user did. It needs `actions`."""
    actions: dict[str, Annotated[int, Field(ge=-1, le=3)]] = {}
    """The grade of every value of `action`, from -1 (a dislike) to 3: `{ play = 1, like = 3, dislike = -1 }`."""

    @property
    def is_graded(self) -> bool:
        return any(getattr(self, role) for role in FEEDBACK)

    @model_validator(mode="after")
    def _whole_grading(self) -> Self:
        for key, role in GRADING.items():
            if key in self.model_fields_set and not getattr(self, role):
                raise ValueError(f"{key} needs {role}, the column that it grades")
        if self.rating and not self.rating_grades:
            raise ValueError(
                "rating needs rating_grades, the least rating for grades 1, 2 and 3, such as [3, 4, 5]"
            )
        if self.action and not self.actions:
            raise ValueError(
                "action needs actions, the grade of each value, such as { play = 1, dislike = -1 }"
            )
        for key in ("rating_grades", "watched_grades"):
            if list(least := getattr(self, key)) != sorted(least):
                raise ValueError(f"{key} must rise, as it gives the least value for grades 1, 2 and 3")
        return self

    @model_validator(mode="after")
    def _one_time(self) -> Self:
        if (self.time is None) == (self.last_time is None):
            raise ValueError("set exactly one of time (an event log) and last_time (overwritten rows)")
        return self


class Items(Overwritable):
    """The catalogue. Without it, the items are those in the log, and there is no text route."""

    key: Columns = Field(min_length=1)
    """The column or columns that identify an item."""
    title: str | None = None
    """The column of the title."""
    card: Columns = ()
    """The columns whose text is embedded after the title, most telling first."""
    snapshot: str | None = None
    """The column that dates each full dump. Without it, changes are archived as they are read."""
    genre: str | None = None
    """The column of the genres."""
    people: Columns = ()
    """The columns of the cast, directors, authors and so on."""
    separators: dict[str, Annotated[str, Field(min_length=1)]] = {}
    """What parts the values in a `genre` or `people` column, such as `{ genres = "," }`. By default, `|`."""
    released: str | None = None
    """The column of the year or date of first release."""
    duration: str | None = None
    """The column of the length, as a number in any one unit."""
    vectors: Columns = ()
    """Columns of vectors from other models. Each is its own space."""
    available_from: str | None = None
    """The column of the time from which an item may be listed. Empty is open."""
    available_until: str | None = None
    """The column of the time from which it may not. Empty is open; a bare date means that day's start."""
    exclude_if: Columns = ()
    """Flag columns. An item is not listed while one is true or unreadable."""
    eligible_if: str | None = Field(default=None, min_length=1)
    """A SQL condition on the catalogue's own columns, such as `status = 'live'`. Unknown counts as false."""
    min_age: str | None = None
    """The column of the age rating: years, or a code such as PG-13. An unknown rating counts as 18."""
    age_codes: dict[str, Annotated[int, Field(ge=0, le=130)]] = {}
    """Rating codes and their years, such as `{ Teen = 13 }`, over the built-in ones. Also for `[users] age`."""
    offer: str | None = None
    """The column of the way an item is sold, such as SVOD or TVOD."""
    offer_order: Columns = ()
    """The values of `offer`, preferred first. A user of unknown offers gets only the first."""
    series: str | None = None
    """The column that groups items, such as episodes, into one title. A list holds a title once."""
    episode_order: Columns = ()
    """The columns that order a series, such as season and episode. Its first eligible item is listed."""
    region: str | None = None
    """The column of the regions in which a row's rights hold: one or many. Empty is everywhere."""
    carry: Columns = ()
    """Columns, such as an address or a poster, that go out with every listed row. Plug-ins can read them."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.offer_order and not self.offer:
            raise ValueError("offer_order needs offer, the column that holds those values")
        if self.episode_order and not self.series:
            raise ValueError("episode_order needs series, the column that says which show an episode is of")
        if strangers := sorted(set(self.separators) - {self.genre, *self.people}):
            raise ValueError(f"separators names {strangers[0]!r}, which is not a column of genre or people")
        for name in ("key", "card", "vectors", "offer_order", "carry"):
            if len(set(values := getattr(self, name))) < len(values):
                raise ValueError(f"{name} has an entry twice")
        return self


class Rights(Overwritable):
    """Licences, in a table of their own. An item is listed only where and when one of its rows holds."""

    item: Columns = Field(min_length=1)
    """The column of the item's ID or of its series, or one for each column of `[items] key`."""
    snapshot: str | None = None
    """The column that dates each full dump. Without it, changes are archived as they are read."""
    region: str | None = None
    """The column of the regions in which the row holds: one or many. Empty is everywhere."""
    available_from: str | None = None
    """The column of the time from which it holds. Empty is open."""
    available_until: str | None = None
    """The column of the time from which it does not. Empty is open; a bare date means that day's start."""


class Users(Overwritable):
    """The users. A viewer who is not among them has unknown age, offers and region."""

    path: str = ""
    """A file, folder or glob, relative to the project file. Set this or `generate`."""
    key: str | None = None
    """The column of the user's ID."""
    snapshot: str | None = None
    """The column that dates each full dump. Without it, changes are archived as they are read."""
    age: str | None = None
    """The column of the age: years, a band, or the highest rating allowed. Unknown gets only unrestricted items."""
    offers: str | None = None
    """The column that lists the `[items] offer` values a user may get."""
    region: str | None = None
    """The column of the user's region. A user of unknown region gets only what is allowed everywhere."""
    profile: Columns = ()
    """The text columns that describe a user to the LLM."""
    generate: int | None = Field(default=None, ge=1, le=100_000)
    """Makes this many simulated profiles instead of reading a file."""

    @model_validator(mode="after")
    def _file_or_generated(self) -> Self:
        if self.generate and (others := self.model_fields_set - {"generate"}):
            raise ValueError(f"generate makes the users, so leave out {', '.join(sorted(others))}")
        if not self.generate and not (self.path and self.key):
            raise ValueError("set both path and key, or generate")
        return self


class Impressions(Source):
    """What was shown to whom."""

    user: str
    """The column of the user's ID."""
    item: Columns = Field(min_length=1)
    """The column of the item's ID, or one for each column of `[items] key`."""
    time: str
    """The column of the time at which it was shown."""
    position: str | None = None
    """The column of its place in the list."""
    surface: str | None = None
    """The column of the page or row that showed it."""
    device: str | None = None
    """The column of the device."""
