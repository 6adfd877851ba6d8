"""The cache of converted weights, with the hub and the converter replaced."""

import errno
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import httpx2
import huggingface_hub
import numpy as np
import pytest
from huggingface_hub.errors import LocalEntryNotFoundError

from caprig.cap.models.embedded import convert
from caprig.cap.models.embedded.weights import Checkpoint, cached_weights
from caprig.robot.errors import InputError, ServiceError
from caprig.robot.io.folders import cache_folder

CHECKPOINT = Checkpoint("maker/tiny", 2_000_000, 1_000_000)


@pytest.fixture(autouse=True)
def downloads(monkeypatch):
    asked = []

    def download(repository, filename, revision, local_dir):
        asked.append(filename)
        local_dir.mkdir(exist_ok=True)
        (local_dir / filename).write_text("not a model")

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    return asked


def converting(monkeypatch, then=lambda: None):
    def write(checkpoint, target, track):
        target.write_text("weights")
        then()

    monkeypatch.setattr(convert, "convert", write)


def raising(error):
    def fail(*arguments, **options):
        raise error

    return fail


def models_in_cache():
    return [path.name for path in cache_folder().rglob("*.gguf")]


def test_the_cache_folder_follows_the_environment(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "xdg"))
    assert cache_folder() == tmp_path / "cache"
    monkeypatch.delenv("CAPRIG_CACHE")
    assert cache_folder() == tmp_path / "xdg" / "caprig"


def test_callers_at_the_same_time_download_once_and_state_the_size(monkeypatch, downloads, capsys):
    converting(monkeypatch)
    start = threading.Barrier(2)

    def fetch(_):
        start.wait()
        return cached_weights(CHECKPOINT).read_text()

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(fetch, range(2))) == ["weights", "weights"]
    assert downloads == list(convert.CHECKPOINT_FILES)
    assert not list(cache_folder().rglob("*.safetensors"))
    output = capsys.readouterr()
    assert not output.out and "maker/tiny once: 2 MB" in output.err


@pytest.mark.parametrize(
    ("fault", "reported"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space"), InputError)],
)
def test_an_interrupted_conversion_leaves_no_model_and_can_be_run_again(monkeypatch, fault, reported):
    converting(monkeypatch, then=raising(fault))
    with pytest.raises(reported):
        cached_weights(CHECKPOINT)
    assert models_in_cache() == []
    converting(monkeypatch)
    assert cached_weights(CHECKPOINT).read_text() == "weights"


def test_a_killed_run_leaves_nothing_for_long(monkeypatch):
    (cache_folder() / "models").mkdir(parents=True)
    (cache_folder() / "models" / ".tiny-Q4_0.0a1b2c3d.partial.gguf").touch()
    converting(monkeypatch)
    cached_weights(CHECKPOINT)
    assert models_in_cache() == ["tiny-Q4_0.gguf"]


def test_too_little_room_is_reported_before_downloading(monkeypatch, downloads):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1_000_000))
    with pytest.raises(InputError, match=r"needs 3 MB.*1 MB is free"):
        cached_weights(CHECKPOINT)
    assert downloads == []


@pytest.mark.parametrize(
    ("fault", "reported"),
    [
        (LocalEntryNotFoundError("offline"), ServiceError),
        (httpx2.ReadTimeout("too slow"), ServiceError),
        (OSError("Consistency check failed"), ServiceError),
        (OSError(errno.ENOSPC, "No space"), InputError),
    ],
)
def test_a_failed_download_is_blamed_on_the_hub_or_the_disk(monkeypatch, fault, reported):
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", raising(fault))
    with pytest.raises(reported, match=fault.args[-1]):
        cached_weights(CHECKPOINT)


def test_a_damaged_download_is_thrown_away():
    with pytest.raises(ServiceError, match="damaged"):
        cached_weights(CHECKPOINT)
    assert not list(cache_folder().rglob("*.safetensors"))


def test_rotary_halves_are_interleaved_within_each_head():
    assert convert.interleave_rotary_halves(np.arange(8), heads=2).tolist() == [0, 2, 1, 3, 4, 6, 5, 7]
