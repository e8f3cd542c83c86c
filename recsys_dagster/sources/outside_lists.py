"""Lists that another system made, read from the user's files."""

from datetime import date

import pyarrow as pa

from recsys_dagster.errors import UserError
from recsys_dagster.project import Project
from recsys_dagster.project.sources import Source
from recsys_dagster.sources.files import find_files, folder_columns
from recsys_dagster.sources.loading import load
from recsys_dagster.sources.results import SourceRead
from recsys_dagster.sources.roles import Mapping, Role
from recsys_dagster.sources.shards import open_shard
from recsys_dagster.store import Connection, Store, connect
from recsys_dagster.store.activity import scratch_folder
from recsys_dagster.store.forgotten import define_is_forgotten

HEADING = "The file of lists"
PLACEHOLDER = "{cutoff}"
ROLES = [
    Role("user_id", "user", "id", "user_id", "required"),
    Role("item_id", "item", "id", "item_id", "required"),
    Role("rank", "rank", "number", "rank", "required"),
]
DATED = Role("cutoff", "cutoff", "date", "cutoff", "required")


def read_outside_lists(db: Connection, project: Project, pattern: str, cutoff: date) -> None:
    """Make the lists readable as `outside_lists`."""
    db.register("outside_lists", outside_lists(project, pattern, cutoff)[0])


def outside_lists(project: Project, pattern: str, cutoff: date) -> tuple[pa.Table, bool]:
    """Return `user_id`, `item_id` and `rank` (from 1, without gaps), and whether the lists are dated.

    They are dated by `{cutoff}` in `pattern`, or by a `cutoff` column.
    """
    files = find_files(project.folder, pattern.replace(PLACEHOLDER, cutoff.isoformat()), HEADING)
    with scratch_folder() as scratch, connect(project) as reader:
        first = open_shard(reader, files[0], scratch, "utf-8", [role.name for role in ROLES], HEADING)
        has_column = bool(first.find("cutoff")) or "cutoff" in folder_columns(files[0])
        mapping = Mapping("lists", HEADING, Source(path=pattern), [*ROLES, DATED] if has_column else ROLES)
        # Read as any source is read, so that IDs join whatever their type in the file.
        reader.execute(f"create table lists ({', '.join(mapping.definitions)}, unreadable varchar[])")
        define_is_forgotten(reader, Store(scratch))
        load(reader, project, SourceRead(), mapping, files, "lists", scratch)
        lists = reader.sql(f"""
            select user_id, item_id, row_number() over (partition by user_id order by rank, item_id) as rank
            from (select distinct user_id, item_id, rank from lists
                  where {f"cutoff = date '{cutoff}'" if has_column else "true"})""").to_arrow_table()
    if not len(lists):
        raise UserError(f"{HEADING} {pattern} has no rows for the cutoff {cutoff}.")
    return lists, has_column or PLACEHOLDER in pattern
