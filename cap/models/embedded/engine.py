"""Runs a GGUF file in this process with llama.cpp."""

import re
import tempfile
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from caprig.cap.cores import available_cores
from caprig.cap.models.interface import Usage
from caprig.robot.errors import InputError

_CONTEXT_TOKENS = 2048
_MOST_NEW_TOKENS = 256
_MOST_THREADS = 8
_PIECE = re.compile(r" ?[^\W\d_]+| ?\d| ?(?:[^\w\s]|_)+|\s")
"""Byte-pair tokens do not span these pieces, so a line can be cut between them without biasing the model."""


class Engine:
    def __init__(self, weights: Path, threads: int | None = None) -> None:
        import xllamacpp

        settings = xllamacpp.CommonParams()
        settings.model.path = str(weights)
        settings.n_ctx = _CONTEXT_TOKENS
        settings.cache_ram_mib = 0
        settings.verbosity = -1
        settings.warmup = settings.ui = False
        settings.cpuparams.n_threads = settings.cpuparams_batch.n_threads = threads or _default_threads()
        # The library insists on listening. A Unix socket that is deleted at once cannot be reached.
        with tempfile.TemporaryDirectory(prefix="caprig-", dir="/tmp") as private:
            settings.hostnames = [f"{private}/model.sock"]
            try:
                self._server = xllamacpp.Server(settings)
            except RuntimeError as error:
                raise InputError(
                    f"Cannot load {weights}: it is damaged, too big for memory, or unknown to llama.cpp."
                ) from error
        self._weights = weights

    def choose(self, prompt: str, lines: Sequence[str]) -> tuple[str, Usage]:
        """The line that the model writes after `prompt`, when a grammar allows only these."""
        by_opening = dict(zip(distinct_openings(lines), lines, strict=True))
        request = {
            "prompt": prompt,
            "grammar": gbnf(list(by_opening)),
            "max_tokens": _MOST_NEW_TOKENS,
            "temperature": 0,
            "seed": 0,
            "cache_prompt": True,
        }
        response: dict[str, Any] = self._server.handle_completions(request)
        if "error" in response:
            raise InputError(f"{self._weights.name} cannot take this task: {response['error']['message']}")
        written = response["choices"][0]["text"]
        if written not in by_opening:
            raise InputError(f"{self._weights.name} wrote {written!r}, which its grammar does not allow.")
        cached = response["usage"]["prompt_tokens_details"]["cached_tokens"]
        usage = Usage(
            response["usage"]["prompt_tokens"] - cached, response["usage"]["completion_tokens"], cached
        )
        return by_opening[written], usage


def distinct_openings(lines: Sequence[str]) -> list[str]:
    """Each line up to the piece that tells it from the others. The rest is forced, so it is skipped."""
    pieces = [_PIECE.findall(f"{line}\n") for line in lines]
    kept = [1] * len(lines)
    order = sorted(range(len(lines)), key=pieces.__getitem__)
    for first, second in pairwise(order):
        shared = next(
            i for i, (a, b) in enumerate(zip(pieces[first], pieces[second], strict=False)) if a != b
        )
        kept[first], kept[second] = max(kept[first], shared + 1), max(kept[second], shared + 1)
    return ["".join(line[:count]) for line, count in zip(pieces, kept, strict=True)]


def gbnf(texts: Sequence[str]) -> str:
    """A grammar of exactly these texts, with common beginnings shared so that it is quick to match."""
    return f"root ::= {_alternatives([_PIECE.findall(text) for text in texts])}\n"


def _alternatives(texts: Sequence[list[str]]) -> str:
    branches: dict[str, list[list[str]]] = {}
    for pieces in texts:
        branches.setdefault(pieces[0], []).append(pieces[1:])
    rules = [
        _quoted(first) + (f" {_alternatives(rests)}" if all(rests) else "")
        for first, rests in branches.items()
    ]
    return rules[0] if len(rules) == 1 else "(" + " | ".join(rules) + ")"


def _quoted(text: str) -> str:
    return (
        '"'
        + "".join(char if char.isascii() and char.isalnum() else f"\\U{ord(char):08x}" for char in text)
        + '"'
    )


def _default_threads() -> int:
    return min(available_cores(), _MOST_THREADS)
