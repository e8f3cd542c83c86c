"""Find the user and the item that a person names, at a built cutoff."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from recsys_dagster.cli.text import plain
from recsys_dagster.dataset.eligibility import define_item_rules
from recsys_dagster.delivery.browsing import Browser
from recsys_dagster.errors import UserError
from recsys_dagster.lists.blocking import define_blocked
from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.sources.grades import define_graded_views
from recsys_dagster.store import SourceTable
from recsys_dagster.store.recipe import current_versions, outdated_by

Row = dict[str, Any]


@dataclass
class Lookup:
    project: Project
    tables: Browser

    def __post_init__(self) -> None:
        self.require("eligible_items")
        define_item_rules(self.tables.db, self.project, self.tables.cutoff)
        define_blocked(self.tables.db, self.project)
        define_graded_views(self.tables.db, self.project)
        for rules in ("item_rules", "item_terms"):
            self.tables.db.execute(
                f"update {rules} set rule = 'blocked' where series in (from blocked_series)"
            )

    def require(self, asset: str) -> None:
        if asset not in self.tables.assets:
            cutoff = self.tables.cutoff
            raise UserError(
                f"{asset} is not built for {cutoff}. Build it with `recsys run --cutoff {cutoff}`."
            )

    def rows(self, sql: str, **parameters: object) -> list[Row]:
        result = self.tables.db.execute(sql, parameters)
        names = [name for name, *_ in result.description]
        return [dict(zip(names, row, strict=True)) for row in result.fetchall()]

    def user(self, user_id: str) -> Row:
        self.require("recommendations")
        table = "readers" if "readers" in self.tables.names else "listed_users"
        for user in self.rows(f"from {table} where user_id = $user", user=user_id):
            return user
        raise UserError(
            f"There is no user {user_id!r} at {self.tables.cutoff}: no view and no row in [users]."
            + (
                self._respelt(table, "user_id", user_id)
                or " An unknown user gets the default list: `recsys sql 'from default_list'`."
            )
        )

    def items(self, name: str, user: Row | None = None) -> list[Row]:
        """Return the item with this ID and then the rest of its series, or all items of this series.

        Their terms are those of the user's region, or else the widest.
        """
        region = user and (user.get("region") or "")
        return self.rows(query("cli/items"), name=name, region=region)

    def id_of(self, name: str) -> str:
        """Return `name`, unless it is no ID and just one title has it as its name, or else as a part of that."""
        found = self.rows(query("cli/named"), name=name)
        return found[0]["series"] if len(found) == 1 and name.strip() else name

    def unknown_item(self, name: str) -> UserError:
        alike = self.rows(
            """select item_id, title from item_rules where contains(lower(title), lower($name))
               order by length(title), item_id limit 5""",
            name=name,
        )
        hint = f" Titles with that text: {', '.join(map(label, alike))}." if alike else ""
        hint = self._respelt("item_rules", "item_id", name) + hint
        place = "catalogue" if self.project.items else "viewing log"
        return UserError(f"There is no item {name!r} in the {place} at {self.tables.cutoff}.{hint}")

    def _respelt(self, table: str, column: str, name: str) -> str:
        """Name the ID that differs only in case or leading zeros, which is how spreadsheets show it."""
        sql = f"select min({column}) as id from {table} where ltrim(lower({column}), '0') = $bare"
        found = self.rows(sql, bare=name.strip().lower().lstrip("0"))[0]["id"]
        return f" Did you mean {found!r}?" if found else ""

    def history(self, user: Row) -> list[Row]:
        """Return what a user has viewed, left or disliked, newest first."""
        if "views" not in self.tables.assets:
            return []
        return self.rows(query("cli/history"), user=user["user_id"], repeats=self.project.ranking.repeats)

    @cached_property
    def is_current(self) -> bool:
        """Whether the lists were made from the code, tables and settings that are here now."""
        now = current_versions(self.project)
        for asset in self.tables.assets.values():
            now |= asset.inheritance if isinstance(asset, SourceTable) else {asset.name: asset.fingerprint}
        return not outdated_by(self.tables.assets["recommendations"], now)


def label(item: Row) -> str:
    return plain(f"{item['title']} ({item['item_id']})" if item["title"] else item["item_id"])
