"""Run a sentence-transformers model so that a vector depends on its text alone.

The last digits of a matrix product change with its shape and its threads. So a text's length
decides the shape of its batch, a short batch is filled up, and each batch runs on one thread.
Importing this module takes seconds: do it only for texts that are not cached.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import torch
import transformers
from sentence_transformers import SentenceTransformer
from sentence_transformers.util import batch_to_device
from tokenizers import Tokenizer

from recsys_dagster.content.cpu import single_threaded_workers, use_onednn
from recsys_dagster.content.locating import Model

WIDTH_STEP = 4
# Small batches stay in the processor's cache; a GPU wants large ones.
CPU_BATCH_TOKENS = 384
GPU_BATCH_TOKENS = 8192


def load_encoder(model: Model) -> Transformer:
    transformers.logging.disable_progress_bar()
    loaded = _load(model).float().eval()
    return StaticModel(loaded) if isinstance(loaded.tokenizer, Tokenizer) else Transformer(loaded)


class Transformer:
    def __init__(self, model: SentenceTransformer) -> None:
        self._model = model
        self._prompt = model.prompts.get(model.default_prompt_name) or ""
        self._limit = model.max_seq_length
        self._on_cpu = model.device.type == "cpu"
        if self._on_cpu:
            use_onednn(model)

    @property
    def tokenizer(self) -> Tokenizer:
        return self._model.tokenizer.backend_tokenizer

    def measure(self, texts: Sequence[str]) -> dict[str, np.ndarray]:
        """Return the tokens read of each text, whether it is cut, and its letters read and unknown."""
        tokenizer, prompted = self._model.tokenizer, [self._prompt + text for text in texts]
        found = tokenizer(prompted, truncation=True, max_length=self._limit + 1, return_offsets_mapping=True)
        tokens = np.array([len(ids) for ids in found["input_ids"]], np.int32)
        letters = _letters(found["input_ids"], found["offset_mapping"], tokenizer.unk_token_id)
        return {"tokens": np.minimum(tokens, self._limit), "cut": tokens > self._limit, **letters}

    def encode(self, texts: Sequence[str], tokens: np.ndarray, threads: int) -> np.ndarray:
        """Return a unit vector for each text, given its number of tokens."""
        batches = list(self._batches(tokens))
        features = (self._features([texts[row] for row in rows], *shape) for rows, shape in batches)
        with single_threaded_workers(threads if self._on_cpu else 1) as workers:
            results = list(workers.map(self._forward, features))
        vectors = np.empty((len(texts), results[0].shape[1]), np.float32)
        for (rows, _), result in zip(batches, results, strict=True):
            vectors[rows] = result[: len(rows)]
        vectors[~vectors.any(axis=1)] = 1  # a static model gives zeros for no tokens, which have no direction
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def _batches(self, tokens: np.ndarray) -> Iterator[tuple[np.ndarray, tuple[int, int]]]:
        widths = np.minimum(-(-tokens // WIDTH_STEP) * WIDTH_STEP, self._limit)
        for width in np.unique(widths).tolist():
            height = max(1, (CPU_BATCH_TOKENS if self._on_cpu else GPU_BATCH_TOKENS) // width)
            rows = np.flatnonzero(widths == width)
            for start in range(0, len(rows), height):
                yield rows[start : start + height], (height, width)

    def _features(self, texts: list[str], height: int, width: int) -> dict[str, Any]:
        shape = {"padding": "max_length", "truncation": True, "max_length": width}
        filled = texts + texts[:1] * (height - len(texts))
        return dict(
            self._model.preprocess(filled, prompt=self._prompt or None, processing_kwargs={"text": shape})
        )

    def _forward(self, features: dict[str, Any]) -> np.ndarray:
        with torch.inference_mode():
            output = self._model(batch_to_device(features, self._model.device))
        return output["sentence_embedding"][:, : self._model.truncate_dim].cpu().numpy()


class StaticModel(Transformer):
    """A mean of one vector per token. It pads nothing, and has a bare tokenizer."""

    @property
    def tokenizer(self) -> Tokenizer:
        return self._model.tokenizer

    @cached_property
    def _unknown(self) -> int | None:
        kind = json.loads(self.tokenizer.to_str())["model"]
        return kind.get("unk_id", self.tokenizer.token_to_id(kind.get("unk_token") or ""))

    def measure(self, texts: Sequence[str]) -> dict[str, np.ndarray]:
        found = self.tokenizer.encode_batch([self._prompt + text for text in texts], add_special_tokens=False)
        return {
            "tokens": np.array([len(each) for each in found], np.int32),
            "cut": np.array([bool(each.overflowing) for each in found]),
            **_letters([each.ids for each in found], [each.offsets for each in found], self._unknown),
        }

    def _batches(self, tokens: np.ndarray) -> Iterator[tuple[np.ndarray, tuple[int, int]]]:
        return ((np.array([row]), (1, width)) for row, width in enumerate(tokens.tolist()))


def _letters(ids: Sequence[list[int]], offsets: Sequence[list], unknown: int | None) -> dict[str, np.ndarray]:
    """Return how many letters each text's tokens cover, and how many of those are in unknown tokens."""
    letters = np.diff(np.reshape(list(chain(*offsets)), (-1, 2))).ravel()
    is_unknown = np.array(list(chain(*ids))) == unknown
    text_of_token = np.repeat(np.arange(len(ids)), [len(each) for each in ids])
    return {
        "letters": np.bincount(text_of_token, letters, len(ids)).astype(np.int32),
        "unknown_letters": np.bincount(text_of_token, letters * is_unknown, len(ids)).astype(np.int32),
    }


def _load(model: Model) -> SentenceTransformer:
    """The library picks a GPU when there is one."""
    if model.folder:
        return SentenceTransformer(str(model.folder), local_files_only=True)
    # Without a network, asking the hub costs minutes of retries. But without modules.json, the library
    # would quietly build another model from the files that are there.
    if model.file("modules.json"):
        with suppress(Exception):  # a download that was cut short fails in many ways
            return SentenceTransformer(model.name, revision=model.revision, local_files_only=True)
    return SentenceTransformer(model.name, revision=model.revision)
