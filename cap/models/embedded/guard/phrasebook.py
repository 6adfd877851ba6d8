"""Patterns of English, in the notation of phrasebook.yaml."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib.resources import files

import yaml

NEVER = "@never"
"""A pattern that no words match."""
_SYNTAX = {"(": "(?:", ")": ")", "[": "(?:", "]": ")?", "|": "|", "*": "*"}


def said(entry: str, **parts: str) -> str:
    """That entry's pattern, with `parts` for its placeholders."""

    def fill(match: re.Match[str]) -> str:
        return f"({parts[match[1]]})" if match[1].isupper() else said(match[1], **parts)

    return "(" + re.sub(r"\{(\w+)\}", fill, _entries()[entry]) + ")"


def any_of(patterns: Iterable[str]) -> str:
    return "(" + "|".join([NEVER, *patterns]) + ")"


def in_a_list(patterns: Iterable[str]) -> str:
    return "(" + f" {said('and')} ".join(patterns) + ")"


@lru_cache(4096)
def compiled(pattern: str) -> re.Pattern[str]:
    """For a text in which a space follows every word."""
    pieces = re.findall(r"[()\[\]|*]|[^\s()\[\]|*]+", pattern)
    return re.compile("".join(_SYNTAX.get(piece) or f"{re.escape(piece)} " for piece in pieces))


@cache
def known_words() -> frozenset[str]:
    return frozenset(re.findall(r"[a-z]+|,", re.sub(r"\{\w+\}", " ", " ".join(_entries().values()))))


@cache
def _entries() -> dict[str, str]:
    entries: dict[str, str] = yaml.safe_load(files(__package__).joinpath("phrasebook.yaml").read_text())
    return entries
