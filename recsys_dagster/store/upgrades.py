"""Files of the first release read as if they had the columns and tables that were added since."""

NO_KIND = "null::text as reason_kind"
ADDED_COLUMNS = {
    "catalog": "null::text[] as regions, null::double[] as episode, null::text[] as carried",
    "users": "null::text as region",
    "reserve": f"{NO_KIND}, null::text as reason_series, null::text as reason_item_id, null::text as reason_shared",
    "default_list": NO_KIND,
    "arm_lists": NO_KIND,
}
ONE_AUDIENCE = "select 0 as audience, null::integer as age, null::text[] as offers, null::text as region"


def upgraded_views(views: dict[str, str]) -> dict[str, str]:
    """Take and return the query for each of a file's tables."""
    views = {
        name: f"select *, {ADDED_COLUMNS[name]} {rows}" if name in ADDED_COLUMNS else rows
        for name, rows in views.items()
    }
    if "default_list" in views:
        views["default_audiences"] = ONE_AUDIENCE
        views["default_lists"] = f"from ({ONE_AUDIENCE}), ({views['default_list']})"
    return views
