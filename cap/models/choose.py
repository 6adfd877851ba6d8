"""Turns the options into a model. Nothing is downloaded, loaded or sent until it is asked."""

import os
from pathlib import Path
from urllib.parse import urlsplit

from caprig.cap.models.interface import Model
from caprig.robot.errors import InputError, suggest

LOCAL = "local"
DEFAULT_CLAUDE = "claude-opus-5-6"
_ANTHROPIC_KEYS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
_OPENAI_KEY = "OPENAI_API_KEY"
SERVER_KEY = "CAPRIG_SERVER_KEY"


def open_models(
    name: str | None, stronger: str | None, base_url: str | None, api: str = "anthropic"
) -> tuple[Model, Model | None]:
    """The first model and the stronger one. `base_url` is for whichever of them can be on a server."""
    if stronger is None:
        return open_model(name, base_url, api), None
    first, second = (open_model(each, None if each == LOCAL else base_url, api) for each in (name, stronger))
    if first.name == second.name:
        raise InputError(f"--stronger-model is {second.name}, and so is the first model.")
    return first, second


def open_model(name: str | None, base_url: str | None, api: str = "anthropic") -> Model:
    """Claude if a key is set and the embedded model if not, unless `name` or `base_url` says otherwise."""
    key_name = next((variable for variable in _ANTHROPIC_KEYS if _key(variable)), None)
    if name == "claude":
        name = DEFAULT_CLAUDE
    if base_url is not None and name == LOCAL:
        raise InputError("--model local runs in this process, so it cannot be used with --base-url.")
    if api == "openai" and name != LOCAL:
        return _chat_model(name, base_url)
    if base_url is not None:
        # Anthropic's key is never sent to an address given here.
        return _remote(name or DEFAULT_CLAUDE, SERVER_KEY, _server_address(base_url))
    if name == LOCAL or (name is None and key_name is None):
        return _embedded()
    if name is None or (name.startswith("claude-") and not name.lower().endswith(".gguf")):
        if key_name is None:
            raise InputError(f"{name} needs a key. Set ANTHROPIC_API_KEY, or use --model local.")
        if (address := os.environ.get("ANTHROPIC_BASE_URL")) is not None:
            _server_address(address, "ANTHROPIC_BASE_URL")
        return _remote(name or DEFAULT_CLAUDE, key_name, None)
    return _from_file(name)


def _key(variable: str) -> str:
    return os.environ.get(variable, "").strip()


def _remote(name: str, key_name: str, base_url: str | None) -> Model:
    from caprig.cap.models.claude import Claude
    from caprig.cap.models.messages_api import MessagesService

    return Claude(name, MessagesService(_usable_key(key_name), key_name, base_url))


def _chat_model(name: str | None, base_url: str | None) -> Model:
    from caprig.cap.models.chat_api import ChatService
    from caprig.cap.models.chat_model import ChatModel

    if base_url is not None:
        # OpenAI's key is never sent to an address given here.
        address = _server_address(base_url)
        address = base_url.rstrip("/") if urlsplit(address).path else f"{address}/v1"
        return ChatModel(name, ChatService(_usable_key(SERVER_KEY), SERVER_KEY, address))
    if name is None or not _key(_OPENAI_KEY):
        raise InputError(
            f"--api openai needs --base-url, or for OpenAI's own API, --model and {_OPENAI_KEY}."
        )
    if (own := os.environ.get("OPENAI_BASE_URL")) is not None:
        _server_address(own, "OPENAI_BASE_URL")
    return ChatModel(name, ChatService(_usable_key(_OPENAI_KEY), _OPENAI_KEY))


def _usable_key(key_name: str) -> str:
    key = _key(key_name) or "none"
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{key_name} holds characters that cannot be part of a key.")
    return key


def _server_address(address: str, source: str = "--base-url") -> str:
    try:
        parts = urlsplit(address)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or not address.isprintable() or " " in address:
        raise InputError(f"{source} must look like http://localhost:8080, not {address!r}.")
    # The SDK adds /v1 itself.
    return address.rstrip("/").removesuffix("/v1")


def _embedded() -> Model:
    from caprig.cap.models.embedded.model import EmbeddedModel
    from caprig.cap.models.embedded.weights import EMBEDDED, cached_weights

    return EmbeddedModel(EMBEDDED.name, lambda: cached_weights(EMBEDDED))


def _from_file(name: str) -> Model:
    from caprig.cap.models.embedded.model import EmbeddedModel

    path = Path(os.path.expanduser(name))  # noqa: PTH111 (Path.expanduser raises on an unknown user)
    try:
        with path.open("rb") as file:
            magic = file.read(4)
    except OSError as error:
        if path.suffix.lower() == ".gguf" or os.sep in name:
            raise InputError(f"Cannot read the model {path}: {error.strerror}.") from error
        raise InputError(
            f"There is no model called {name!r}. {suggest(name, [LOCAL, 'claude'])} "
            "A Claude model's id, the path of a GGUF file, or any name with --base-url works too."
        ) from error
    if magic != b"GGUF":
        raise InputError(f"{path} is not a GGUF file.")
    return EmbeddedModel(path.stem, lambda: path)
