"""The `openai` SDK against a scripted loopback server, and against llama.cpp's own."""

import base64
import json

import pytest
from scripted_server import Failure, Raw, ScriptedServer

from caprig.cap.models.chat_api import ChatService
from caprig.cap.models.chat_model import ChatModel
from caprig.cap.models.choose import open_model
from caprig.cap.models.interface import Attempt, NoAnswer, Task, Usage
from caprig.cap.models.service import MOST_TRIES
from caprig.robot.errors import InputError, ServiceError

TASK = Task("go home", (), b"\x89PNG picture")
USAGE = {"prompt_tokens": 110, "completion_tokens": 20, "prompt_tokens_details": {"cached_tokens": 10}}


def chat(text="```python\nhome()\n```", reason="stop"):
    halves = text[: len(text) // 2], text[len(text) // 2 :]
    chunks = [{"choices": [{"index": 0, "delta": {"content": half}}]} for half in halves]
    chunks += [
        {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]},
        {"choices": [], "usage": USAGE},
    ]
    return Raw("".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks) + "data: [DONE]\n\n")


def model_at(server):
    return ChatModel("any", ChatService("dummy", "DUMMY_KEY", f"{server.url}/v1", lambda _: None))


def test_a_program_is_streamed_and_the_pictures_go_along():
    with ScriptedServer(chat("<think>```python\nwait(9)\n```</think>```python\nhome()\n```")) as server:
        reply = model_at(server).write_program(TASK, [Attempt("wait(1)", "line 1: no", (b"frame",))])
    assert (reply.source, reply.usage) == ("home()\n", Usage(100, 20, 10))
    request = server.requests[0]
    assert request.path == "/v1/chat/completions" and request.body["stream"]
    assert [message["role"] for message in request.body["messages"]] == [
        "system",
        "user",
        "assistant",
        "user",
    ]
    assert all(base64.b64encode(png).decode() in str(request.body) for png in (TASK.picture, b"frame"))


@pytest.mark.parametrize(
    ("answer", "error", "words", "requests"),
    [
        (chat(reason="length"), NoAnswer, "cut off", 1),
        (chat("Which block?"), NoAnswer, "gave no code", 1),
        (Failure(401), ServiceError, "DUMMY_KEY", 1),
        (Failure(307, headers={"location": "/elsewhere"}), ServiceError, "redirect", 1),
        (Raw("<html>", "text/html"), ServiceError, "--api", 1),
        (Raw("data: {oops\n\n"), ServiceError, "malformed", 1),
        (Failure(503), ServiceError, "failed 4 times", MOST_TRIES),
        (chat(reason=None), ServiceError, "broke off", MOST_TRIES),
        (Raw('data: {"error": {"message": "busy"}}\n\n'), ServiceError, "busy", MOST_TRIES),
    ],
)
def test_a_fault_is_named_and_only_a_passing_one_is_retried(answer, error, words, requests):
    with ScriptedServer(*[answer] * 9) as server, pytest.raises(error, match=words):
        model_at(server).write_program(TASK, [])
    assert len(server.requests) == requests


def test_a_key_goes_only_to_its_own_server(monkeypatch):
    for name in (
        "OPENAI_API_KEY",
        "OPENAI_ADMIN_KEY",
        "OPENAI_ORG_ID",
        "OPENAI_PROJECT_ID",
        "ANTHROPIC_API_KEY",
    ):
        monkeypatch.setenv(name, "secret")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway: secret")
    with ScriptedServer(chat(), chat()) as server:
        open_model("any", server.url, "openai").write_program(TASK, [])
        monkeypatch.setenv("CAPRIG_SERVER_KEY", "its-own")
        open_model("any", f"{server.url}/v1/", "openai").write_program(TASK, [])
    assert (
        "secret" not in str(server.requests)
        and server.requests[1].headers["authorization"] == "Bearer its-own"
    )
    assert {request.path for request in server.requests} == {"/v1/chat/completions"}
    with pytest.raises(InputError, match="needs --base-url"):
        open_model(None, None, "openai")


def test_solve_takes_the_api(caprig):
    with ScriptedServer(chat("```python\nrefuse('no cup')\n```")) as server:
        result = caprig(
            "solve",
            "fill the cup",
            "--scene",
            "two.yaml",
            "--api",
            "openai",
            "--base-url",
            server.url,
            "--model",
            "any",
        )
    assert result.code == 1 and "no cup" in result.out
