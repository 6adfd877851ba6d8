"""A loopback server that speaks the Messages API and answers from a script.

with ScriptedServer(code('put("red block", on("blue block"))'), Failure(401)) as server:
    model = open_model(None, server.url)
"""

import json
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any, Self


@dataclass(frozen=True)
class Answer:
    """A streamed message. `error` is the type of an error that ends it midway; `broken` just hangs up."""

    text: str
    stop_reason: str = "end_turn"
    stop_details: dict[str, str] | None = None
    error: str | None = None
    broken: bool = False


@dataclass(frozen=True)
class Failure:
    """An HTTP error."""

    status: int
    message: str = "scripted failure"
    headers: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Raw:
    """Any body at all, with status 200."""

    body: str
    content_type: str = "text/event-stream"


@dataclass(frozen=True)
class Request:
    path: str
    headers: dict[str, str]
    body: dict[str, Any]

    @property
    def text(self) -> str:
        """The text of all its messages, without the system prompt."""
        blocks = [block for message in self.body["messages"] for block in message["content"]]
        return "\n".join(block["text"] for block in blocks if block["type"] == "text")


INPUT_TOKENS, OUTPUT_TOKENS, CACHE_READ_TOKENS, CACHE_WRITE_TOKENS = 100, 20, 1000, 50
"""What every answer reports."""


def code(source: str) -> Answer:
    """An answer that holds `source` in a code block, with prose round it."""
    return Answer(f"Here it is.\n\n```python\n{source}\n```\n\nThat should do it.")


class ScriptedServer:
    """Gives each request the next item of `script`, and keeps the requests. Past the end it answers 400."""

    def __init__(self, *script: Answer | Failure | Raw) -> None:
        self.script = list(script)
        self.requests: list[Request] = []
        self._http = HTTPServer(("127.0.0.1", 0), lambda *arguments: _Handler(self, *arguments))
        self._thread = threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True)
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._http.shutdown()
        self._http.server_close()
        self._thread.join()


class _Handler(BaseHTTPRequestHandler):
    def __init__(self, owner: ScriptedServer, *arguments: Any) -> None:
        self._owner = owner
        super().__init__(*arguments)

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        self._owner.requests.append(Request(self.path, headers, body))
        item = self._owner.script.pop(0) if self._owner.script else Failure(400, "the script has run out")
        if isinstance(item, Failure):
            error = json.dumps(_error("api_error", item.message))
            self._send(item.status, {"content-type": "application/json", **item.headers}, error)
        elif isinstance(item, Raw):
            self._send(200, {"content-type": item.content_type}, item.body)
        else:
            events = (
                f"event: {event['type']}\ndata: {json.dumps(event)}\n\n"
                for event in _events(item, body["model"])
            )
            self._send(200, {"content-type": "text/event-stream"}, "".join(events))

    def _send(self, status: int, headers: dict[str, str], body: str) -> None:
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, format: str, *args: object) -> None:
        """Keeps the tests' output clean."""


def _error(kind: str, message: str) -> dict[str, Any]:
    return {"type": "error", "error": {"type": kind, "message": message}}


def _events(answer: Answer, model: str) -> Iterator[dict[str, Any]]:
    usage = {
        "input_tokens": INPUT_TOKENS,
        "output_tokens": 1,
        "cache_read_input_tokens": CACHE_READ_TOKENS,
        "cache_creation_input_tokens": CACHE_WRITE_TOKENS,
    }
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": model, "content": []}
    yield {"type": "message_start", "message": {**message, "usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}}
    half = len(answer.text) // 2
    for text in (answer.text[:half], answer.text[half:]):
        yield {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": text}}
        if answer.error:
            yield _error(answer.error, "scripted failure")
        if answer.error or answer.broken:
            return
    yield {"type": "content_block_stop", "index": 0}
    delta = {"stop_reason": answer.stop_reason, "stop_details": answer.stop_details}
    yield {"type": "message_delta", "delta": delta, "usage": {"output_tokens": OUTPUT_TOKENS}}
    yield {"type": "message_stop"}
