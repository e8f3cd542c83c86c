"""What the tables of store format 1 may lack. A file reads as if it had always had these, with nothing in them."""

ADDED_COLUMNS = {
    "catalog": "null::text[] as regions, null::double[] as episode, null::text[] as carried",
    "users": "null::text as region",
    "reserve": "null::text as reason_series",
}

ADDED_TABLES = {
    "recommendations": {
        "default_lists": "select 0 as audience, * from recommendations_file.default_list",
        "default_audiences": "select 0 as audience, null::int as age, null::text[] as offers, null::text as region",
    }
}
