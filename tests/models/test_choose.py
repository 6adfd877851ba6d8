import subprocess
import sys

import pytest
from scripted_server import ScriptedServer, code

from caprig.cap.models.choose import DEFAULT_CLAUDE, open_model
from caprig.cap.models.interface import Task
from caprig.robot.errors import InputError

TASK = Task("go home", ())


def test_without_a_key_the_embedded_model_is_chosen_but_not_yet_fetched(tmp_path):
    model = open_model(None, None)
    assert model.name.startswith("SmolLM2") and "simple instructions" in model.caveat
    assert not (tmp_path / "cache").exists()


def test_a_key_makes_claude_the_default(monkeypatch):
    with ScriptedServer(code("home()")) as server:
        monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        model = open_model(None, None)
        model.write_program(TASK, [])
    assert (model.name, model.caveat) == (DEFAULT_CLAUDE, None)
    assert "dummy" in str(server.requests[0].headers)
    assert open_model("local", None).name.startswith("SmolLM2")


def test_anthropic_secrets_never_go_to_another_server(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "secret-1")
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "secret-2")
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Gateway: secret-3\nauthorization: secret-4")
    with ScriptedServer(code("home()"), code("home()")) as server:
        open_model("any-name", server.url + "/v1/").write_program(TASK, [])
        monkeypatch.setenv("CAPRIG_SERVER_KEY", "its-own-key")
        open_model("any-name", server.url).write_program(TASK, [])
    assert "secret" not in str(server.requests)
    assert server.requests[0].path == "/v1/messages"
    assert "its-own-key" in str(server.requests[1].headers)


@pytest.mark.parametrize(
    ("name", "base_url", "words"),
    [
        ("claude-sonnet-5-6", None, "Set ANTHROPIC_API_KEY"),
        ("locl", None, "Did you mean 'local'"),
        ("", None, "no model called"),
        ("missing.gguf", None, "Cannot read the model"),
        (__file__, None, "not a GGUF file"),
        ("local", "http://127.0.0.1:1", "cannot be used with"),
        (None, "localhost:8080", "must look like"),
        (None, "http://127.0.0.1:port", "must look like"),
        (None, "", "must look like"),
    ],
)
def test_bad_choices_are_explained(name, base_url, words):
    with pytest.raises(InputError, match=words):
        open_model(name, base_url)


def test_a_damaged_gguf_file_is_reported_quietly(tmp_path, blocks_and_bowls, capfd):
    path = tmp_path / "damaged.gguf"
    path.write_bytes(b"GGUF" + bytes(100))
    with pytest.raises(InputError, match="Cannot load"):
        open_model(str(path), None).write_goal(Task("pick up the red block", blocks_and_bowls), [])
    assert capfd.readouterr() == ("", "")


def test_heavy_libraries_wait_until_they_are_needed():
    script = (
        "import sys; from caprig.cap.models.choose import open_model; open_model('local', None);"
        "print({'anthropic', 'xllamacpp', 'gguf', 'huggingface_hub'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
