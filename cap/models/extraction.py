"""Takes the code out of a chat model's answer."""

import ast
import re
import textwrap
import warnings

from caprig.cap.models.interface import NoAnswer, Reply, Usage

_BLOCK = re.compile(r"^[ \t]*(`{3,})[ \t]*([\w+-]*)[^\n`]*\n(.*?)(?:^[ \t]*\1|\1[ \t]*$|\Z)", re.M | re.S)
_PYTHON = ("python", "python3", "py")


def extract_code(answer: str) -> str | None:
    """The last Python block, else the last unlabelled one, else the whole answer if it is code."""
    answer = answer.replace("\r\n", "\n")
    blocks = [(label.lower(), textwrap.dedent(body).strip()) for _, label, body in _BLOCK.findall(answer)]
    for labels in (_PYTHON, ("",)):
        if found := [body for label, body in blocks if label in labels and body]:
            return found[-1]
    bare = answer.strip().strip("`")
    return bare if _calls_something(bare) else None


def _calls_something(text: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            return any(isinstance(node, ast.Call) for node in ast.walk(ast.parse(text)))
    except (SyntaxError, ValueError, RecursionError):
        return False


def reply_in(text: str, model: str, usage: Usage) -> Reply:
    """Raises NoAnswer. Some servers leave a model's thinking in its text, drafts and all."""
    answer = text.rpartition("</think>")[2]
    if (code := extract_code(answer)) is None:
        said = " ".join(answer.split())[:300]
        raise NoAnswer(f"{model} gave no code. It said: {said!r}", usage, ask_again=True)
    return Reply(code, usage)
