"""Run a sentence-transformers model so that a vector depends on its text alone.

The last digits of a matrix product change with its shape and its threads. So a text's length
decides the shape of its batch, a short batch is filled up, and each batch runs on one thread.
Importing this module takes seconds: do it only for texts that are not cached.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import torch
import transformers
from huggingface_hub import try_to_load_from_cache
from sentence_transformers import SentenceTransformer
from sentence_transformers.util import batch_to_device

from recsys_dagster.content.cpu import single_threaded_workers, use_onednn
from recsys_dagster.content.model import Model

WIDTH_STEP = 4
# Small batches stay in the processor's cache; a GPU wants large ones.
CPU_BATCH_TOKENS = 384
GPU_BATCH_TOKENS = 8192


class Transformer:
    def __init__(self, model: Model) -> None:
        transformers.logging.disable_progress_bar()
        self._model = _load(model).float().eval()
        self._limit = self._model.max_seq_length
        self._on_cpu = self._model.device.type == "cpu"
        if self._on_cpu:
            use_onednn(self._model)

    def measure(self, texts: Sequence[str]) -> dict[str, np.ndarray]:
        """Return the tokens read of each text, whether it is cut, and its letters read and unknown."""
        tokenizer = self._model.tokenizer
        found = tokenizer(
            list(texts), truncation=True, max_length=self._limit + 1, return_offsets_mapping=True
        )
        tokens = np.array([len(ids) for ids in found["input_ids"]], np.int32)
        letters = np.diff(np.concatenate(found["offset_mapping"])).ravel()
        unknown = np.concatenate(found["input_ids"]) == tokenizer.unk_token_id
        text_of_token = np.repeat(np.arange(len(texts)), tokens)
        return {
            "tokens": np.minimum(tokens, self._limit),
            "cut": tokens > self._limit,
            "letters": np.bincount(text_of_token, letters, len(texts)).astype(np.int32),
            "unknown_letters": np.bincount(text_of_token, letters * unknown, len(texts)).astype(np.int32),
        }

    def encode(self, texts: Sequence[str], tokens: np.ndarray, threads: int) -> np.ndarray:
        """Return a unit vector for each text, given its number of tokens."""
        batches = list(self._batches(tokens))
        features = (self._features([texts[row] for row in rows], *shape) for rows, shape in batches)
        with single_threaded_workers(threads if self._on_cpu else 1) as workers:
            results = list(workers.map(self._forward, features))
        vectors = np.empty((len(texts), results[0].shape[1]), np.float32)
        for (rows, _), result in zip(batches, results, strict=True):
            vectors[rows] = result[: len(rows)]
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
        return dict(self._model.preprocess(filled, processing_kwargs={"text": shape}))

    def _forward(self, features: dict[str, Any]) -> np.ndarray:
        with torch.inference_mode():
            output = self._model(batch_to_device(features, self._model.device))
        return output["sentence_embedding"].cpu().numpy()


def _load(model: Model) -> SentenceTransformer:
    """The library picks a GPU when there is one."""
    if model.folder:
        return SentenceTransformer(str(model.folder), local_files_only=True)
    # Without a network, asking the hub costs minutes of retries. But without modules.json, the library
    # would quietly build another model from the files that are there.
    if isinstance(try_to_load_from_cache(model.name, "modules.json", revision=model.revision), str):
        with suppress(Exception):  # a download that was cut short fails in many ways
            return SentenceTransformer(model.name, revision=model.revision, local_files_only=True)
    return SentenceTransformer(model.name, revision=model.revision)
