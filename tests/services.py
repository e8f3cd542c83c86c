"""Small simulated projects, and short ways to build and read them."""

import string
import unicodedata
from dataclasses import astuple, replace
from datetime import date
from pathlib import Path

import tomlkit

from recsys_dagster.onboarding.simulation.export import write_event_log, write_warehouse
from recsys_dagster.onboarding.simulation.service import Service
from recsys_dagster.onboarding.simulation.vocabulary import VOCABULARIES
from recsys_dagster.store.reading import open_cutoff
from recsys_dagster.workspace import Workspace, open_workspace

TINY = Service(users=250, titles=120, views=4_000, days=42)
CUTOFF = TINY.cutoff  # 2025-03-28: a dump's date, with a closed window
LAST_DAY = TINY.date_of(TINY.days - 1)  # 2025-04-11: its window is open


def warehouse(folder: Path, model: Path | None = None, **service) -> Path:
    """Write dated dumps with rights, profiles and impressions. Without a model, items have no text."""
    return _with_model(write_warehouse(replace(TINY, **service), folder), model)


def event_log(folder: Path, model: Path | None = None, catalogue: bool = True, **service) -> Path:
    """Write views.parquet and, if asked, items.parquet. Without a model, items have no text."""
    project_file = write_event_log(replace(TINY, **service), folder, catalogue)
    return _with_model(project_file, model) if catalogue else project_file


def configure(project_file: Path, **keys) -> Path:
    """Edit a project file. A dict is merged into its section, and None removes a key or section."""

    def merge(table, changes):
        for key, value in changes.items():
            if value is None:
                table.pop(key, None)
            elif isinstance(value, dict):
                merge(table.setdefault(key, {}), value)
            else:
                table[key] = value
        return table

    document = tomlkit.parse(project_file.read_text(encoding="utf-8")).unwrap()
    project_file.write_text(tomlkit.dumps(merge(document, keys)), encoding="utf-8")
    return project_file


def build(project_file: Path, cutoff: date = CUTOFF, home: Path | None = None, up_to=()) -> Workspace:
    """Run a cutoff through Dagster, by default into .recsys beside the project file."""
    from recsys_dagster.orchestration.launch import run_cutoff

    workspace = open_workspace(project_file, home)
    run_cutoff(workspace, cutoff, up_to=up_to)
    return workspace


def rows(workspace: Workspace, sql: str, cutoff: date = CUTOFF) -> list[tuple]:
    """Return the result of a query over a cutoff's tables."""
    db, _ = open_cutoff(workspace.project, workspace.store, cutoff)
    with db:
        return db.execute(sql).fetchall()


def write_tiny_model(folder: Path) -> None:
    """Save a real sentence-transformers model with random weights: texts that share words are close."""
    import torch
    from sentence_transformers import SentenceTransformer
    from tokenizers import normalizers, pre_tokenizers
    from transformers import BertConfig, BertModel, BertTokenizer

    text = unicodedata.normalize("NFKC", str([astuple(words) for words in VOCABULARIES.values()]))
    text = normalizers.BertNormalizer().normalize_str(text) + string.printable
    words = {word for word, _ in pre_tokenizers.BertPreTokenizer().pre_tokenize_str(text)}
    pieces = {prefix + letter for letter in text if not letter.isspace() for prefix in ("", "##")}
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(words | pieces)]
    torch.manual_seed(0)
    shape = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 32}
    bert = BertModel(BertConfig(vocab_size=len(tokens), max_position_embeddings=256, **shape))
    for table in (bert.embeddings.position_embeddings, bert.embeddings.token_type_embeddings):
        torch.nn.init.zeros_(table.weight)  # leaves the words alone to tell texts apart
    bert.save_pretrained(folder)
    vocabulary = {token: index for index, token in enumerate(tokens)}
    BertTokenizer(vocab=vocabulary, model_max_length=256).save_pretrained(folder)
    SentenceTransformer(str(folder), device="cpu").save(str(folder), create_model_card=False)


def _with_model(project_file: Path, model: Path | None) -> Path:
    if model:
        return configure(project_file, embedding={"model": str(model)})
    return configure(project_file, items={"title": None, "card": None})
