"""Who wants e-mail. Consent is read from the users' files as they are now, and is never archived."""

from dataclasses import replace

import pyarrow as pa

from recsys_dagster.errors import UserError
from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.sources.files import find_files
from recsys_dagster.sources.loading import load
from recsys_dagster.sources.results import SourceRead
from recsys_dagster.sources.roles import mappings
from recsys_dagster.store import Store, connect
from recsys_dagster.store.activity import scratch_folder
from recsys_dagster.store.forgotten import define_is_forgotten


def opted_in(project: Project, store: Store, condition: str) -> pa.Table:
    """Return the `user_id` of those whose every row in the newest dump meets the condition."""
    if not (project.users and project.users.path):
        raise UserError("--opted-in needs [users], whose columns it names. A file of subscribers will do.")
    [users] = (mapping for mapping in mappings(project) if mapping.asset == "users")
    roles = [role for role in users.roles if role.need == "required"]
    mapping = replace(users, roles=roles, filters=(("--opted-in", condition),))
    files = find_files(project.folder, project.users.path, "[users] path")
    with scratch_folder() as scratch, connect(project) as db:
        db.execute(
            f"create table loaded ({', '.join(mapping.definitions)}, unreadable text[], meets boolean[])"
        )
        define_is_forgotten(db, store)
        load(db, project, SourceRead(), mapping, files, "loaded", scratch)
        return db.sql(query("sources/opted_in"), params={"today": project.today()}).to_arrow_table()
