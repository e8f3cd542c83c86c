import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from recsys_dagster.content import encoder, vector_cache
from recsys_dagster.content.encoder import embed, embed_with_counts, forget_texts
from recsys_dagster.content.model import locate_model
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
