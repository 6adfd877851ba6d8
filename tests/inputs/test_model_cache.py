"""The real download and conversion of a tiny model from a hub on loopback, cut short."""

import hashlib
import json
import os
import signal
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from caprig.cap.models.embedded.convert import convert

CONFIG = {
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "num_key_value_heads": 2,
    "max_position_embeddings": 64,
    "hidden_size": 64,
    "intermediate_size": 64,
    "rms_norm_eps": 1e-5,
    "rope_theta": 1e4,
    "bos_token_id": 0,
    "eos_token_id": 1,
}
TOKENIZER = {"model": {"vocab": {"a": 0, "b": 1, "ab": 2}, "merges": ["a b"]}, "added_tokens": []}
FETCH = """
from caprig.cap.cli import main, prompt
from caprig.cap.models.embedded.weights import Checkpoint, cached_weights
prompt.run = lambda _: 0 if cached_weights(Checkpoint("maker/tiny", 20_000, 10_000)) else 1
raise SystemExit(main.main(["prompt"]))
"""
UNDER_EVERY_LIMIT = """
import resource, sys
from pathlib import Path
from caprig.cap.models.embedded.convert import convert
folder = Path(sys.argv[1])
whole = (folder / "whole.gguf").stat().st_size
for size in range(whole - 1, 0, -61):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
    try:
        convert(folder, folder / "cut.gguf")
        print(size)
    except OSError:
        pass
"""


def safetensors():
    shapes = {
        "model.embed_tokens.weight": (3, 64),
        "model.layers.0.self_attn.q_proj.weight": (64, 64),
        "model.norm.weight": (64,),
    }
    header, content = {}, b""
    for name, shape in shapes.items():
        bits = (np.random.default_rng(0).random(shape, np.float32).view(np.uint32) >> 16).astype("<u2")
        header[name] = {
            "dtype": "BF16",
            "shape": shape,
            "data_offsets": [len(content), len(content) + bits.nbytes],
        }
        content += bits.tobytes()
    text = json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + content


FILES = {
    "config.json": json.dumps(CONFIG).encode(),
    "tokenizer.json": json.dumps(TOKENIZER).encode(),
    "model.safetensors": safetensors(),
}


class Hub(BaseHTTPRequestHandler):
    """Stalls halfway through the weights until the server's `resume` is set."""

    def do_HEAD(self):
        content = FILES.get(self.path.rpartition("/")[2], b"")
        self.send_response(200 if content else 404)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("ETag", hashlib.sha256(content).hexdigest())
        self.send_header("X-Repo-Commit", "0" * 40)
        self.end_headers()
        return content

    def do_GET(self):
        content = self.do_HEAD()
        self.wfile.write(content[: len(content) // 2])
        if self.path.endswith("safetensors") and not self.server.resume.is_set():
            self.server.stalled.set()
            self.server.resume.wait()
        else:
            self.wfile.write(content[len(content) // 2 :])

    def log_message(self, *_):
        pass


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.stalled, server.resume = threading.Event(), threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.resume.set()
        server.shutdown()


@pytest.fixture
def whole(tmp_path):
    for name, content in FILES.items():
        (tmp_path / name).write_bytes(content)
    convert(tmp_path, tmp_path / "whole.gguf")
    return (tmp_path / "whole.gguf").read_bytes()


@pytest.mark.slow
def test_downloads_that_were_ended_leave_no_model_and_the_next_makes_a_whole_one(hub, whole, tmp_path):
    models = tmp_path / "cache" / "models"
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")} | {
        "CAPRIG_CACHE": str(models.parent),
        "HF_HOME": str(tmp_path / "hf"),
        "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
        "HF_HUB_DISABLE_TELEMETRY": "1",
    }
    command = [sys.executable, "-c", FETCH]
    for number, exit_code in ((signal.SIGTERM, 143), (signal.SIGKILL, -9)):
        hub.stalled.clear()
        with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
            has_stalled = hub.stalled.wait(60)
            process.send_signal(number)
            err = process.stderr.read()
        assert has_stalled and process.returncode == exit_code and "Traceback" not in err, err
        assert list(models.glob("*.gguf")) == []
    hub.resume.set()
    subprocess.run(command, env=environment, check=True)
    assert sorted(path.name for path in models.iterdir()) == ["tiny-Q4_0.gguf", "tiny-Q4_0.lock"]
    assert (models / "tiny-Q4_0.gguf").read_bytes() == whole


def test_a_conversion_notices_a_disk_that_fills_at_any_point(whole, tmp_path):
    assert subprocess.check_output([sys.executable, "-c", UNDER_EVERY_LIMIT, tmp_path], text=True) == ""
