-- One row per stored table (not view) of the database `old`: the type of each column that is not generated.
select table_name, map(list(column_name order by column_index), list(data_type order by column_index))
from duckdb_tables()
join duckdb_columns() using (database_name, schema_name, table_name)
where database_name = 'old' and not is_generated
group by table_name
