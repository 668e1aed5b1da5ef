"""The embedded model from end to end, with a hub on loopback that holds a tiny model of random weights."""

import hashlib
import json
import subprocess
import sys
import threading
from contextlib import aclosing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2
import psutil
import pytest
from draftline.errors import DraftlineError
from draftline.models.choose import choose_model
from draftline.models.local.catalog import DEFAULTS
from draftline.models.protocol import ContextOverflow, Request, UserMessage
from draftline.settings import Settings
from draftline.user import ALLOW, DENY
from unit.models.endpoint import HELLO, KEY, answer

LAST = DEFAULTS[-1]
WIDTH, WINDOW = 32, 1024


@pytest.fixture(scope="module")
def files():
    import numpy as np
    from gguf.vocab import bytes_to_unicode
    from safetensors.numpy import save

    special = ["<|im_start|>", "<|im_end|>"]
    tokens = [*special, *bytes_to_unicode().values(), "ab"]
    matrices = [f"self_attn.{n}_proj" for n in "qkvo"] + [f"mlp.{n}_proj" for n in ("gate", "up", "down")]
    shapes = {"embed_tokens": (len(tokens), WIDTH), "norm": (WIDTH,)}
    shapes |= {f"layers.0.{name}": (WIDTH, WIDTH) for name in matrices}
    shapes |= {f"layers.0.{name}_layernorm": (WIDTH,) for name in ("input", "post_attention")}
    random = np.random.default_rng(0)
    tensors = {f"model.{name}.weight": random.random(shape, np.float32) for name, shape in shapes.items()}
    tensors["model.embed_tokens.weight"][-1] *= 10  # so it says "ab" for ever, which is valid text
    config = {
        "model_type": "llama",
        "max_position_embeddings": WINDOW,
        "hidden_size": WIDTH,
        "intermediate_size": WIDTH,
        "rms_norm_eps": 1e-5,
        "rope_theta": 1e4,
        "bos_token_id": 0,
        "eos_token_id": 1,
    } | dict.fromkeys(("num_hidden_layers", "num_attention_heads", "num_key_value_heads"), 1)
    tokenizer = {
        "model": {"vocab": {token: number for number, token in enumerate(tokens)}, "merges": ["a b"]},
        "added_tokens": [{"content": token, "special": True} for token in special],
        "pre_tokenizer": {"pretokenizers": [{"type": "Digits"}, {"type": "ByteLevel"}]},
    }
    descriptions = {"config.json": config, "tokenizer.json": tokenizer}
    return {"model.safetensors": save(tensors)} | {k: json.dumps(v).encode() for k, v in descriptions.items()}


@pytest.fixture
def hub(files, monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *_):
            pass

        def do_HEAD(self):
            server.paths.append(self.path)
            data = files.get(self.path.removeprefix(f"/{LAST.repo}/resolve/main/"), b"")
            self.send_response(200 if data else 403)
            self.send_header("Content-Length", str(len(data)))
            self.send_header("ETag", hashlib.sha256(data).hexdigest())
            self.send_header("X-Repo-Commit", "0" * 40)
            self.end_headers()
            return data

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.paths = []
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        yield server
        server.shutdown()


@pytest.fixture
def cached(files, tmp_path):
    from draftline.models.local.convert import convert

    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    LAST.path.parent.mkdir(parents=True)
    list(convert(tmp_path, LAST.path, "tiny"))


def children(pid=None):
    alive = (child for child in psutil.Process(pid).children() if child.status() != psutil.STATUS_ZOMBIE)
    return [child for child in alive if "draftline.models.local" in " ".join(child.cmdline())]


async def prepare(model):
    return [step async for step in model.prepare()]


async def test_with_nothing_set_it_asks_falls_back_converts_and_answers(hub):
    questions = []

    async def confirm(question):
        questions.append(question)
        assert not hub.paths
        return ALLOW

    model = choose_model(Settings(), confirm)
    try:
        steps = await prepare(model)
        reply = await answer(model, Request("", HELLO.messages, repeatable=True))
        assert await prepare(model) == []
    finally:
        await model.close()
    assert len(questions) == 1 and all(weights.repo in questions[0].detail for weights in DEFAULTS)
    assert steps[-1].text.startswith(f"Loading {LAST.repo}, because the hub refused {DEFAULTS[0].repo}")
    assert {step.text.split()[0] for step in steps if step.fraction} == {"Downloading", "Converting"}
    assert (reply.message.model, reply.usage.cost, reply.cut) == (f"local/{LAST.repo}", 0, True)
    assert reply.message.text.startswith("abab")
    assert [path.name for path in LAST.path.parent.iterdir() if path.suffix != ".lock"] == [LAST.path.name]
    assert not children()


async def test_nothing_is_downloaded_after_a_no(hub):
    async def confirm(question):
        return DENY

    with pytest.raises(DraftlineError, match="No model was downloaded"):
        await prepare(choose_model(Settings(), confirm))
    assert not hub.paths


async def test_a_chosen_repository_has_no_fallback(hub):
    with pytest.raises(DraftlineError, match=r"refused someone/model \(HTTP 403\). Check the name"):
        await prepare(choose_model(Settings(model="local/someone/model")))


async def test_stopping_a_download_ends_its_process(hub):
    async with aclosing(choose_model(Settings(model=f"local/{LAST.repo}")).prepare()) as steps:
        async for step in steps:
            if step.fraction is not None:
                break
    assert not children()


@pytest.mark.parametrize(("content", "words"), [(None, "There is no file"), (b"GGUF?", "cannot load")])
async def test_a_missing_or_damaged_file_is_named(tmp_path, content, words):
    if content:
        (tmp_path / "m.gguf").write_bytes(content)
    with pytest.raises(DraftlineError, match=f"{words} {tmp_path}/m.gguf"):
        await prepare(choose_model(Settings(model=f"local/{tmp_path}/m.gguf")))
    assert not children()


async def test_the_server_is_private_bounded_and_restarted(hub, cached, monkeypatch):
    monkeypatch.setenv("DEEPSEEK_API_KEY", KEY)
    model = choose_model(Settings(model="local"))
    try:
        await prepare(model)
        assert (model.window, model.small, hub.paths) == (WINDOW, True, [])
        (child,) = children()
        assert KEY not in child.environ().values()
        (address,) = (c.laddr for c in child.net_connections() if c.status == psutil.CONN_LISTEN)
        assert address.ip == "127.0.0.1"
        stranger = httpx2.post(
            f"http://127.0.0.1:{address.port}/v1/chat/completions", json={}, trust_env=False
        )
        assert stranger.status_code == 401
        with pytest.raises(ContextOverflow) as caught:
            await answer(model, Request("", (UserMessage("x" * 2000),)))
        assert caught.value.window == WINDOW
        child.kill()
        with pytest.raises(DraftlineError, match="process stopped"):
            await answer(model)
        assert (await answer(model)).message.text
    finally:
        await model.close()


def test_the_server_dies_with_a_killed_parent(hub, cached):
    program = """
import asyncio
from draftline.models.choose import choose_model
from draftline.settings import Settings

async def main():
    model = choose_model(Settings())
    async for _ in model.prepare():
        pass
    print("ready", flush=True)
    await asyncio.sleep(100)

asyncio.run(main())
"""
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as parent:
        try:
            assert parent.stdout.readline() == b"ready\n"
            (child,) = children(parent.pid)
        finally:
            parent.kill()
    _, left = psutil.wait_procs([child], timeout=5)
    assert not left or child.status() == psutil.STATUS_ZOMBIE
