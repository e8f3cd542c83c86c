"""A project around a few handmade catalogue rows."""

import pyarrow as pa
import pyarrow.parquet as pq

from tests import services

PROJECT = """
name = "films"
first_cutoff = 2025-03-01
[views]
path = "views.csv"
user = "user"
item = "id"
time = "at"
[items]
path = "items.parquet"
key = "id"
title = "title"
card = ["genre", "plot", "slogan", "cast"]
genre = "genre"
people = "cast"
"""
COLUMNS = ("id", "title", "genre", "plot", "slogan", "cast", "dump", "from")


def write(folder, model, items, **item_keys):
    schema = pa.schema([(name, pa.string()) for name in COLUMNS])
    folder.mkdir(exist_ok=True)
    pq.write_table(pa.Table.from_pylist(items, schema), folder / "items.parquet")
    views = [f"u,{items[0]['id']},2025-{day}" for day in ("03-01", "04-30")]
    (folder / "views.csv").write_text("\n".join(["user,id,at", *views]))
    (folder / "project.toml").write_text(PROJECT)
    return services.configure(folder / "project.toml", embedding={"model": str(model)}, items=item_keys)


def build(folder, model, items, **item_keys):
    return services.build(write(folder, model, items, **item_keys), up_to=["item_embeddings"])
