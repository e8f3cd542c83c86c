"""Texts in, unit vectors out, cached by content."""

import hashlib
import json
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from tokenizers import Tokenizer

from recsys_dagster.content.locating import Model, locate_model, unloadable
from recsys_dagster.content.scripts import in_foreign_script, known_letters
from recsys_dagster.content.vector_cache import VectorCache
from recsys_dagster.content.vectors import as_column, as_matrix
from recsys_dagster.errors import UserError
from recsys_dagster.progress import track
from recsys_dagster.project import Project
from recsys_dagster.store import Store
from recsys_dagster.store.files import atomically

if TYPE_CHECKING:
    from recsys_dagster.content.transformer import Transformer

MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# The share of letters lost. An English model knows kana and field names, so it loses only a tenth of a
# Japanese card; but those are the kanji, which carry the meaning. Of English cards it loses almost none.
UNREADABLE_SHARE = 0.05
# A killed run loses at most this many texts.
TEXTS_PER_FILE = 1024


def normalise(text: str) -> str:
    """Return one spelling of full-width, half-width and composed characters."""
    return unicodedata.normalize("NFKC", text)


def embed(project: Project, store: Store, texts: Sequence[str]) -> np.ndarray:
    """Return one float32 unit vector per text."""
    return as_matrix(embed_with_counts(project, store, texts)["vector"])


def embed_with_counts(project: Project, store: Store, texts: Sequence[str]) -> pa.Table:
    """Return each text's `vector`, `tokens`, whether it was `cut`, and whether it is `unreadable`."""
    if not len(texts):  # the model still decides the columns
        return embed_with_counts(project, store, [""]).slice(0, 0)
    normal = [normalise(text) for text in texts]
    keys = _keys(normal)
    model = locate_model(project)
    cache = VectorCache.of(store, model)
    with cache.lock:
        foreign = keys.filter(in_foreign_script(normal, lambda: _known_letters(project, model, cache)))
        found = cache.find(keys)
        cached = pa.chunked_array([chunk for table in found for chunk in table["key"].chunks], keys.type)
        missing = pc.index_in(keys.filter(pc.invert(pc.is_in(keys, cached))).unique(), keys)
        if len(missing):
            transformer = _transformer(project, model)
            new = _measured(transformer, keys.take(missing), pa.array(normal).take(missing))
            _refuse_unreadable(project, [new, *found], foreign)  # before minutes are spent on them
            found += _encode(transformer, new, cache, project.runtime.threads)
            cache.tidy()
    _refuse_unreadable(project, found, foreign)
    rows = pa.concat_tables(found)
    rows = rows.take(pc.index_in(keys, rows["key"]))
    return rows.append_column("unreadable", pa.array(_unreadable(rows, foreign)))


def forget_texts(store: Store, texts: Sequence[str]) -> None:
    """Remove these texts' vectors from the cache of every model."""
    keys = _keys([normalise(text) for text in texts])
    for cache in VectorCache.every(store):
        with cache.lock:
            cache.remove(keys)


def _keys(texts: Sequence[str]) -> pa.Array:
    return pa.array([hashlib.sha256(text.encode()).digest()[:16] for text in texts], pa.binary(16))


def _transformer(project: Project, model: Model) -> Transformer:
    try:
        return _loaded(model)
    except Exception as error:  # a download, a config or a weights file: each library has its own errors
        raise unloadable(project, error) from None


@lru_cache(maxsize=1)
def _loaded(model: Model) -> Transformer:
    from recsys_dagster.content.transformer import load_encoder

    return load_encoder(model)


def _known_letters(project: Project, model: Model, cache: VectorCache) -> str:
    """They are kept beside the vectors, since a large vocabulary takes seconds to read."""
    kept = cache.folder / "known_letters.json"
    with suppress(OSError, ValueError):
        return json.loads(kept.read_bytes())
    letters = known_letters(_tokenizer(project, model))
    with atomically(kept) as temporary:
        temporary.write_text(json.dumps(letters))
    return letters


def _tokenizer(project: Project, model: Model) -> Tokenizer:
    """Its own file spares loading the model. Without a sound one, loading says what is wrong."""
    if file := model.file("tokenizer.json"):
        with suppress(Exception):  # the library raises nothing narrower
            return Tokenizer.from_file(str(file))
    return _transformer(project, model).tokenizer


def _measured(transformer: Transformer, keys: pa.Array, texts: pa.Array) -> pa.Table:
    """Return the texts with their counts, by length, so that few batches need filling up."""
    parts = (texts[start : start + TEXTS_PER_FILE] for start in range(0, len(texts), TEXTS_PER_FILE))
    counts = pa.concat_tables(pa.table(transformer.measure(part.to_pylist())) for part in parts)
    return counts.append_column("key", keys).append_column("text", texts).sort_by("tokens")


def _encode(transformer: Transformer, new: pa.Table, cache: VectorCache, threads: int) -> list[pa.Table]:
    done = []
    for start in track(range(0, len(new), TEXTS_PER_FILE), f"embedding {len(new):,} texts"):
        part = new.slice(start, TEXTS_PER_FILE)
        vectors = transformer.encode(part["text"].to_pylist(), part["tokens"].to_numpy(), threads)
        done.append(part.drop_columns("text").append_column("vector", as_column(vectors)))
        cache.add(done[-1])
    return done


def _unreadable(rows: pa.Table, foreign: pa.Array) -> np.ndarray:
    """`foreign` holds the keys of the texts that the model could only spell out."""
    has_unknowns = rows["unknown_letters"].to_numpy() > UNREADABLE_SHARE * rows["letters"].to_numpy()
    return has_unknowns | pc.is_in(rows["key"], foreign).to_numpy()


def _refuse_unreadable(project: Project, parts: list[pa.Table], foreign: pa.Array) -> None:
    unreadable = np.concatenate([_unreadable(part, foreign) for part in parts])
    if unreadable.mean() > 0.5:
        raise UserError(
            f"{project.file}: [embedding] model {project.embedding.model!r} cannot read this language: "
            f"{unreadable.mean():.0%} of the texts lose words to unknown tokens or single letters, so their "
            f'vectors would say little. Name a multilingual one, such as model = "{MULTILINGUAL_MODEL}".'
        )
