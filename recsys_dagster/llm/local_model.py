"""An encoder-decoder model on this machine. Importing this module takes seconds.

Each call holds one item's prompts and nothing else, so an answer depends on that item alone.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import torch
import transformers

from recsys_dagster.content.cpu import use_onednn
from recsys_dagster.content.locating import Model
from recsys_dagster.content.scripts import in_foreign_script

ITEM_TOKENS = 128
REPLY_TOKENS = 48
# A first piece such as "bi" says nothing of "biologist"; "astro" does of "astronomy".
FEWEST_LETTERS = 4


class LocalModel:
    def __init__(self, model: Model) -> None:
        transformers.logging.disable_progress_bar()
        transformers.logging.set_verbosity_error()
        self._tokenizer = _load(transformers.AutoTokenizer, model)
        self._model = _load(transformers.AutoModelForSeq2SeqLM, model).float().eval()
        use_onednn(self._model)

    def can_read(self, item: str) -> bool:
        """Whether most of the letters are in the model's vocabulary."""
        # T5 has four in five of the letters of a Russian text, and none of the language.
        least_share = 0.95 if in_foreign_script([item], known=lambda: "")[0] else 0.8
        found = self._tokenizer(item, return_offsets_mapping=True, add_special_tokens=False)
        letters = np.diff(np.reshape(found["offset_mapping"], (-1, 2))).ravel()
        known = np.array(found["input_ids"]) != self._tokenizer.unk_token_id
        return bool(letters[known].sum() > least_share * letters.sum())

    def first_tokens(self, word: str) -> list[int]:
        """Return the tokens with which an answer would start if it were `word`."""
        tokens = {self._tokens(spelling)[0] for spelling in (word, word.capitalize())}
        shown = {token: self._tokenizer.decode(token, skip_special_tokens=True).strip() for token in tokens}
        return sorted(token for token, piece in shown.items() if len(piece) >= min(FEWEST_LETTERS, len(word)))

    def prompts(self, item: str, questions: Sequence[str]) -> dict[str, Any]:
        """Put each question after the item. The item is cut to fit, and loses any control tokens."""
        control = set(self._tokenizer.all_special_ids)
        text = [token for token in self._tokens(item) if token not in control][:ITEM_TOKENS]
        rows = [text + self._tokenizer(question)["input_ids"] for question in questions]
        return dict(self._tokenizer.pad({"input_ids": rows}, return_tensors="pt"))

    def first_word_odds(self, prompts: dict[str, Any]) -> np.ndarray:
        """Return the log probability of each token as the start of the answer, averaged over the prompts."""
        start = torch.full(
            (len(prompts["input_ids"]), 1), self._model.generation_config.decoder_start_token_id
        )
        with torch.inference_mode():
            logits = self._model(**prompts, decoder_input_ids=start, use_cache=False).logits[:, 0]
        return logits.log_softmax(-1).mean(0).numpy()

    def write(self, prompts: dict[str, Any]) -> list[str]:
        """Return the likeliest answer to each prompt."""
        with torch.inference_mode():
            tokens = self._model.generate(
                **prompts, max_new_tokens=REPLY_TOKENS, do_sample=False, no_repeat_ngram_size=2
            )
        return self._tokenizer.batch_decode(tokens, skip_special_tokens=True)

    def _tokens(self, text: str) -> list[int]:
        return self._tokenizer(text, add_special_tokens=False)["input_ids"]


@lru_cache(maxsize=1)
def load_local_model(model: Model) -> LocalModel:
    return LocalModel(model)


def _load(kind: Any, model: Model) -> Any:
    if model.folder:
        return kind.from_pretrained(model.folder, local_files_only=True)
    return kind.from_pretrained(model.name, revision=model.revision)
