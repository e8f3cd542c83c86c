"""What a published set says of itself."""

from datetime import date, datetime

from pydantic import BaseModel


class Shard(BaseModel):
    path: str
    """Relative to the manifest."""
    rows: int
    sha256: str


class Manifest(BaseModel):
    publication: str
    """Names the set's folder, and its rows in the serving log."""
    project: str
    cutoff: date
    model_id: str
    published_at: datetime
    served_from: datetime
    """The instant whose rules it obeys: `published_at`, unless this is a replay."""
    valid_until: datetime
    """Every title in it stays available until then."""
    replay: bool
    """Whether the data is historical, so that the lists are for its last day rather than for today."""
    newest_cutoff: date
    """The newest cutoff ever published here. It is later than `cutoff` after a rollback."""
    fingerprint: str
    owner: str | None = None
    """A digest of where the project file lies. No other may publish here."""
    builds: list[str] = []
    """The fingerprints of the stored tables that it was made from."""
    format: str
    users: int = 0
    rows: int = 0
    columns: dict[str, str] = {}
    """The shards' columns, with their SQL types."""
    shards: list[Shard] = []
    default_list: Shard | None = None
    """The list for a user who is in no shard, and of whom nothing is known."""
    audience_lists: Shard | None = None
    """The same for each age, offers and region, where the project has such rules."""
    shelves: list[Shard] = []
    """Each user's page, in the shard with the number of their list's."""
    shelf_columns: dict[str, str] = {}
    default_shelves: Shard | None = None
    """The page of each audience's newcomers. Audience 0 is the user of whom nothing is known."""
    similar: list[Shard] = []
    """Each title's neighbours."""

    @property
    def files(self) -> list[Shard]:
        defaults = filter(None, [self.default_list, self.audience_lists, self.default_shelves])
        return [*self.shards, *defaults, *self.shelves, *self.similar]
