import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from recsys_dagster.content import encoder, vector_cache
from recsys_dagster.content.encoder import embed, embed_with_counts, forget_texts
from recsys_dagster.content.locating import locate_model
from recsys_dagster.errors import UserError
from recsys_dagster.project.content import Embedding
from recsys_dagster.project.ranking import Runtime
from recsys_dagster.store import Store
from recsys_dagster.workspace import open_workspace
from tests import services

WORDS = ["a", "detective", "follows", "the", "last", "clue", "through", "harbour", "towns"]
TEXTS = [" ".join(np.random.default_rng(seed).choice(WORDS, 3 + seed % 12)) for seed in range(60)]


@pytest.fixture(scope="module")
def project(tmp_path_factory, tiny_model):
    return open_workspace(services.event_log(tmp_path_factory.mktemp("encoder"), tiny_model)).project


def using(project, model=Embedding().model, threads=2):  # noqa: B008
    return project.model_copy(
        update={"embedding": Embedding(model=model), "runtime": Runtime(threads=threads)}
    )


@pytest.fixture
def encoded(monkeypatch):
    """The texts that reach the model."""
    from recsys_dagster.content.transformer import Transformer

    seen, encode = [], Transformer.encode

    def noting(self, texts, *rest):
        seen.extend(texts)
        return encode(self, texts, *rest)

    monkeypatch.setattr(Transformer, "encode", noting)
    return seen


def test_the_default_model_gives_the_same_bytes_alone_among_others_and_on_one_thread(project, tmp_path):
    together = embed(using(project), Store(tmp_path / "a"), TEXTS)
    backwards = embed(using(project, threads=1), Store(tmp_path / "b"), TEXTS[::-1])
    alone = [embed(using(project), Store(tmp_path / "c"), [text])[0] for text in TEXTS[::7]]
    assert together.tobytes() == backwards[::-1].tobytes()
    assert together[::7].tobytes() == np.stack(alone).tobytes()


def test_vectors_are_those_of_the_library(project, tmp_path):
    from sentence_transformers import SentenceTransformer

    texts = [*TEXTS[:5], "", "clue " * 400]
    expected = SentenceTransformer(Embedding().model).encode(texts, normalize_embeddings=True)
    found = embed_with_counts(using(project), Store(tmp_path), texts)
    assert np.stack(found["vector"].to_pylist()) == pytest.approx(expected, abs=1e-5)
    assert found["cut"].to_pylist() == [False] * 6 + [True]


def test_an_english_model_refuses_japanese_and_names_another(project, tmp_path):
    cards = ["title: 銀河鉄道の夜\ngenre: 恋愛\ndescription: 学園と再会を描く恋愛作品。", "title: 密室の探偵"]
    with pytest.raises(UserError, match=r"unknown tokens.*paraphrase-multilingual"):
        embed(using(project), Store(tmp_path), cards)
    mixed = embed_with_counts(using(project), Store(tmp_path), [*cards, *TEXTS[:3]])
    assert mixed["unreadable"].to_pylist() == [True, True, False, False, False]
    with pytest.raises(UserError, match="unknown tokens"):  # though they are cached by now
        embed(using(project), Store(tmp_path), cards)


def with_settings(model, folder, **settings):
    """Return a copy of a model whose own settings are changed."""
    file = shutil.copytree(model, folder) / "config_sentence_transformers.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | settings))
    return folder


@pytest.fixture(scope="module")
def static_model(tiny_model, tmp_path_factory):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding
    from tokenizers import Tokenizer

    tokenizer, folder = (
        Tokenizer.from_file(str(tiny_model / "tokenizer.json")),
        tmp_path_factory.mktemp("static"),
    )
    weights = np.random.default_rng(0).normal(size=(tokenizer.get_vocab_size(), 16)).astype(np.float32)
    SentenceTransformer(modules=[StaticEmbedding(tokenizer, weights)]).save(
        str(folder), create_model_card=False
    )
    return folder


PROMPT = {"prompts": {"card": "the last clue of the jury: "}, "default_prompt_name": "card"}


@pytest.mark.parametrize("kind", ["tiny_model", "static_model"])
@pytest.mark.parametrize("settings", [{}, PROMPT, {"truncate_dim": 8}, PROMPT | {"truncate_dim": 8}])
def test_a_models_own_settings_give_the_librarys_vectors(project, tmp_path, request, kind, settings):
    from sentence_transformers import SentenceTransformer

    model = str(with_settings(request.getfixturevalue(kind), tmp_path / "model", **settings))
    texts = [*TEXTS[:12], "clue " * 253, "clue " * 400]
    expected = SentenceTransformer(model).encode(texts, normalize_embeddings=True)
    assert embed(using(project, model), Store(tmp_path), texts) == pytest.approx(expected, abs=1e-5)


def test_a_prompt_can_be_left_out_of_the_mean(project, tiny_model, tmp_path):
    from sentence_transformers import SentenceTransformer

    library = SentenceTransformer(str(tiny_model), **PROMPT)
    library.set_pooling_include_prompt(False)
    library.save(str(tmp_path / "model"), create_model_card=False)
    found = embed(using(project, str(tmp_path / "model")), Store(tmp_path), TEXTS[:12])
    assert found == pytest.approx(library.encode(TEXTS[:12], normalize_embeddings=True), abs=1e-5)


def test_a_static_model_counts_unknown_tokens_and_gives_no_text_a_unit_vector(
    project, static_model, tmp_path
):
    project, store = using(project, str(static_model)), Store(tmp_path)
    assert embed(project, store, []).shape == (0, 16)
    found = embed_with_counts(project, store, ["", "a clue", "ßßß"])
    assert np.linalg.norm(found["vector"].to_pylist(), axis=1) == pytest.approx(1)
    assert found["unreadable"].to_pylist() == [False, False, True]


@pytest.mark.parametrize(
    ("settings", "reused"),
    [({}, True), ({"prompts": PROMPT["prompts"]}, True), (PROMPT, False), ({"truncate_dim": 8}, False)],
)
def test_vectors_cached_without_a_models_settings_are_reused_only_if_right(
    project, tiny_model, tmp_path, encoded, settings, reused
):
    project = using(project, str(with_settings(tiny_model, tmp_path / "model", **settings)))
    embed(project, Store(tmp_path), ["a clue"])
    [folder] = (Store(tmp_path).derived / "vector_cache").iterdir()
    folder.rename(folder.with_name(f"model-{locate_model(project).revision[:20]}-v1"))
    embed(project, Store(tmp_path), ["a clue"])
    assert len(encoded) == (1 if reused else 2)


def test_an_english_model_refuses_russian_though_it_is_cached(project, tmp_path):
    cards = ["title: Тихая гавань\ngenre: драма", "title: Последний поезд\ngenre: детектив"]
    mixed = embed_with_counts(using(project), Store(tmp_path), [*cards, *TEXTS[:3]])
    assert mixed["unreadable"].to_pylist() == [True, True, False, False, False]
    next(tmp_path.rglob("known_letters.json")).write_text("")
    with pytest.raises(UserError, match=r"single letters.*paraphrase-multilingual"):
        embed(using(project), Store(tmp_path), cards)


def test_a_text_is_embedded_once_in_whatever_width_it_is_written(project, tmp_path, encoded):
    first = embed(project, Store(tmp_path), ["clue 1", "ｃｌｕｅ　１", "jury"])
    second = embed(project, Store(tmp_path), ["jury", "vault", "clue 1"])
    assert sorted(encoded) == ["clue 1", "jury", "vault"]
    assert (first[[0, 1, 2]] == second[[2, 2, 0]]).all()


def test_no_texts_give_no_rows_of_the_right_width(project, tmp_path):
    assert embed(project, Store(tmp_path), []).shape == (0, 32)


def test_cached_texts_need_no_torch(project, tmp_path):
    embed(project, Store(tmp_path), ["clue"])
    program = f"""
import sys
from recsys_dagster.content.encoder import embed
from recsys_dagster.workspace import open_workspace
workspace = open_workspace({str(project.file)!r}, {str(tmp_path)!r})
assert embed(workspace.project, workspace.store, ["clue"]).shape == (1, 32)
assert "torch" not in sys.modules"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_downloaded_model_is_located_without_the_network(project, monkeypatch):
    version = locate_model(using(project)).version
    monkeypatch.setattr("socket.socket.connect", lambda *_: pytest.fail("it used the network"))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_, **__: pytest.fail("it asked the hub"))
    assert locate_model(using(project, "all-MiniLM-L6-v2")).version == version


def test_an_interrupted_run_resumes(project, tmp_path, encoded, monkeypatch):
    monkeypatch.setattr(encoder, "TEXTS_PER_FILE", 20)
    add = vector_cache.VectorCache.add

    def add_and_stop(self, rows):
        add(self, rows)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(vector_cache.VectorCache, "add", add_and_stop)
        embed(project, Store(tmp_path), TEXTS)
    assert len(encoded) == 20
    embed(project, Store(tmp_path), TEXTS)
    assert sorted(encoded) == sorted(set(TEXTS))


def test_two_runs_at_once_share_the_work(project, tmp_path, encoded):
    with ThreadPoolExecutor(2) as runs:
        one, other = runs.map(lambda _: embed(project, Store(tmp_path), TEXTS), range(2))
    assert (one == other).all()
    assert sorted(encoded) == sorted(set(TEXTS))


@pytest.mark.parametrize("kept_bytes", [0, 200])
def test_a_damaged_file_is_made_again(project, tmp_path, kept_bytes):
    before = embed(project, Store(tmp_path), TEXTS).copy()
    [file] = tmp_path.rglob("*.arrow")
    file.write_bytes(file.read_bytes()[:kept_bytes])
    assert (embed(project, Store(tmp_path), TEXTS) == before).all()


def test_daily_files_are_merged_without_loss(project, tmp_path, encoded, monkeypatch):
    monkeypatch.setattr(vector_cache, "MOST_SMALL_FILES", 3)
    daily = [embed(project, Store(tmp_path), [text])[0] for text in TEXTS[:8]]
    assert len(list(tmp_path.rglob("*.arrow"))) <= 3
    assert (embed(project, Store(tmp_path), TEXTS[:8]) == daily).all()
    assert len(encoded) == 8


def test_a_forgotten_text_leaves_the_cache_and_the_others_stay(project, tmp_path, encoded):
    private = embed(project, Store(tmp_path), ["my clue", "jury"])[0].tobytes()
    forget_texts(Store(tmp_path), ["ｍｙ clue"])
    assert not any(private in file.read_bytes() for file in tmp_path.rglob("*.arrow"))
    embed(project, Store(tmp_path), ["jury"])
    assert encoded.count("jury") == 1


def test_vectors_of_an_edited_model_are_not_reused(project, tiny_model, tmp_path, encoded):
    folder = shutil.copytree(tiny_model, tmp_path / "model")
    embed(using(project, str(folder)), Store(tmp_path), ["a clue"])
    (folder / "config.json").write_text((folder / "config.json").read_text().replace("gelu", "relu"))
    embed(using(project, str(folder)), Store(tmp_path), ["a clue"])
    assert encoded == ["a clue", "a clue"]


@pytest.mark.parametrize("name", ["./absent", "not a/model name", "broken"])
def test_a_model_that_cannot_be_loaded_is_named(project, tmp_path, name):
    (project.folder / "broken").mkdir(exist_ok=True)
    with pytest.raises(UserError, match=rf"cannot load \[embedding\] model '{name}'"):
        embed(using(project, name), Store(tmp_path), ["clue"])
