"""Run a profile project twice against a real llama.cpp server, which this script starts on loopback.

    pip install gguf
    python benchmarks/llm_server.py PATH/TO/llama-server [MODEL.gguf]

Without a model file it converts SmolLM2-135M-Instruct, which is enough to prove the protocol and too
small to judge well. It fails unless replies parse, the second run sends nothing, a wrong key stops at
once, and the key is in no file.
"""

import json
import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.request import urlopen

import tomlkit

from recsys_dagster.onboarding.simulation.news import NEWS_CUTOFF, write_news
from recsys_dagster.store.reading import open_cutoff
from recsys_dagster.workspace import open_workspace

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def write_gguf(file: Path) -> Path:
    """Write MODEL in llama.cpp's format. The packages of llama.cpp leave out its own converter."""
    import gguf
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file

    config, tokenizer, chat = (
        json.loads(Path(hf_hub_download(MODEL, f"{name}.json")).read_text())
        for name in ("config", "tokenizer", "tokenizer_config")
    )
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(file, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])

    tokens = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
    control = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if t in control else gguf.TokenType.NORMAL for t in tokens]
    )
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_chat_template(chat["chat_template"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in load_file(hf_hub_download(MODEL, "model.safetensors")).items():
        weights = tensor.float().numpy()
        if count := heads.get(name.split(".")[-2]):  # llama.cpp pairs a head's rotary dimensions differently
            weights = weights.reshape(count, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        kind = gguf.GGMLQuantizationType.Q8_0 if weights.ndim == 2 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(names.get_name(name, [".weight"]), gguf.quantize(weights, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return file


@contextmanager
def serving(program: str, model: Path, key: str) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [program, "--model", model, "--host", "127.0.0.1", "--port", str(port), "--api-key", key]
    command += ["--parallel", "2", "--ctx-size", "2048", "--threads", "1", "--log-disable"]
    with subprocess.Popen(command) as server:
        try:
            while server.poll() is None:
                with suppress(OSError), urlopen(f"http://127.0.0.1:{port}/health"):
                    break
                time.sleep(0.5)
            else:
                sys.exit(f"{program} ended before it was ready.")
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.terminate()


def run(project_file: Path, key: str) -> tuple[int, int]:
    """Run the cutoff, and return its exit status and how many replies it added to the records."""
    workspace = open_workspace(project_file, project_file.parent / "home")
    command = [sys.executable, "-c", "from recsys_dagster.cli.main import recsys; recsys()", "run"]
    environment = os.environ | {"OPENAI_API_KEY": key, "RECSYS_HOME": str(workspace.store.home)}
    before = set(workspace.store.records.glob("llm_replies/*"))
    command += ["--project", str(project_file), "--cutoff", str(NEWS_CUTOFF)]
    status = subprocess.run(command, env=environment).returncode
    db, _ = open_cutoff(workspace.project, workspace.store, NEWS_CUTOFF, ["llm_labels"])
    print(
        db.sql(
            "select status, label, count(*), left(min(raw_response), 60) from llm_labels group by all order by all"
        )
    )
    added = set(workspace.store.records.glob("llm_replies/*")) - before
    return status, sum(len(db.read_parquet(str(file)).fetchall()) for file in added)


def main(program: str, model: str | None = None) -> None:
    key = f"dummy-{secrets.token_hex(12)}"
    with tempfile.TemporaryDirectory() as scratch:
        project_file = write_news(Path(scratch))
        weights = Path(model) if model else write_gguf(Path(scratch) / "model.gguf")
        with serving(program, weights, key) as url:
            project = tomlkit.parse(project_file.read_text())
            project["users"]["generate"], project["labels"]["candidates"] = 5, 10
            project["llm"] = {"base_url": url, "model": "served", "concurrency": 2, "timeout_seconds": 300}
            project_file.write_text(tomlkit.dumps(project))
            runs = [run(project_file, each) for each in ("a-wrong-key", key, key)]
        print("Exit status and requests with a wrong key, the right key, and again:", *runs)
        assert runs == [(1, 1), (0, 70), (0, 0)]
        assert not [
            file for file in Path(scratch).rglob("*") if file.is_file() and key.encode() in file.read_bytes()
        ]


if __name__ == "__main__":
    main(*sys.argv[1:])
