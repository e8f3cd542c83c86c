-- One row per stored table (not view) of the database `old`, with those of its columns that name a user.
select
    table_name,
    coalesce(list(column_name) filter (where column_name in ('user_id', 'user_code')), [])
from duckdb_tables()
join duckdb_columns() using (database_name, schema_name, table_name)
where database_name = 'old'
group by table_name
