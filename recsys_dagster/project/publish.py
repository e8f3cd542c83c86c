"""The sections on publishing and upkeep."""

from typing import Literal

from pydantic import Field, model_serializer

from recsys_dagster.project.section import Columns, Section

DUE_HOURS = 24


class Publish(Section):
    """Where the service reads its lists."""

    path: str = Field(min_length=1)
    """A folder, relative to the project file, or an fsspec URL such as `s3://bucket/lists`."""
    format: Literal["parquet", "jsonl"] = "parquet"
    """The format of the shards."""
    storage_options: dict[str, str | int | bool] = Field(default={}, repr=False)
    """Passed to fsspec, such as `endpoint_url`. Keep credentials in the environment."""
    due_hours: int = Field(default=DUE_HOURS, ge=1, le=24 * 31)
    """Hours after midnight by which the next lists are due. Titles must last that long to be listed."""
    blocked: Columns = ()
    """IDs of titles to keep out of every list, export and reason, without waiting for the catalogue to say so."""
    min_user_share: float = Field(default=0.8, ge=0, le=1)
    """Lists are refused if they cover less than this share of the users that `latest` covers."""

    @model_serializer
    def _without_keys(self) -> dict[str, object]:
        """Keep the keys out of the tables' fingerprints: blocking a title must not make every cutoff stale."""
        return {}


class Operations(Section):
    """The daily schedule and upkeep."""

    unattended: bool = False
    """Whether the schedule starts switched on. Otherwise, switch it on in the UI."""
    check_every_minutes: int = Field(default=10, ge=1, le=60)
    """How often the schedule looks at the sources."""
    catch_up_days: int = Field(default=14, ge=1)
    """How far back the schedule builds missed days, and rebuilds for late rows."""
    keep_days: int | None = Field(default=None, ge=0)
    """The schedule prunes cutoffs that are this many days older than the newest. By default, it keeps all."""
