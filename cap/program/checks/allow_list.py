"""The allow-list: imports, builtins, attributes and syntax that programs may not use."""

import ast
import builtins
import importlib
import io
import re
import tokenize
from collections.abc import Iterator
from types import ModuleType

from caprig.cap.program.allowed import BUILTINS, LIBRARY, MODULES, import_refusal, is_open_attribute
from caprig.cap.program.checks.diagnostic import Diagnostic
from caprig.cap.program.checks.outline import Outline

_SUPPRESSION = re.compile(r"#\s*(type|ty)\s*:\s*ignore")
_ONLY_SKILLS = "A program reaches the world only through skills such as find(), put() and say()."
_ASYNC = (ast.AsyncFunctionDef, ast.AsyncFor, ast.AsyncWith, ast.Await)


def check_allowed(outline: Outline) -> Iterator[Diagnostic]:
    for node in outline.nodes:
        if isinstance(node, ast.stmt | ast.expr | ast.pattern):
            for message in _refusals(node, outline):
                yield Diagnostic(node.lineno, message)


def check_comments(source: str) -> Iterator[Diagnostic]:
    if not _SUPPRESSION.search(source):
        return
    for token in tokenize.generate_tokens(io.StringIO(source, newline=None).readline):
        if token.type == tokenize.COMMENT and (match := _SUPPRESSION.search(token.string)):
            message = f"`{match[1]}: ignore` is not allowed. Remove the comment and mend what it hides."
            yield Diagnostic(token.start[0], message)


def _refusals(node: ast.AST, outline: Outline) -> Iterator[str]:
    match node:
        case ast.Import():
            yield from (import_refusal(alias.name) for alias in node.names if not _is_importable(alias.name))
        case ast.ImportFrom():
            module = "." * node.level + (node.module or "")
            if _is_in_library(module) or (node.level == 1 and outline.is_library_file):
                hidden = (alias.name for alias in node.names if alias.name.startswith("__"))
                yield from (f"Programs cannot import {name}. {_ONLY_SKILLS}" for name in hidden)
                return
            if not _is_importable(module):
                yield import_refusal(module)
                return
            for alias in node.names:
                if not is_open_attribute(alias.name) or _is_hidden_module(module, alias.name):
                    yield f"Programs cannot import {alias.name} from {module}. {_ONLY_SKILLS}"
        case ast.Attribute():
            owner = outline.dotted_name(node.value)
            if owner and _is_hidden_module(owner, node.attr):
                yield import_refusal(f"{owner}.{node.attr}")
            elif not _may_use_attribute(node, owner, outline):
                yield f"Programs cannot use the attribute {node.attr}. {_ONLY_SKILLS}"
        case ast.MatchClass():
            for name in node.kwd_attrs:
                if not is_open_attribute(name):
                    yield f"Programs cannot use the attribute {name}. {_ONLY_SKILLS}"
        case ast.Name() if not _may_use_name(node, outline):
            yield f"Programs cannot use {node.id}. {_ONLY_SKILLS}"
        case ast.FunctionDef(name="__del__"):
            yield "Programs cannot define __del__, which runs at no fixed time. Call a method of your own."
        case _ if isinstance(node, _ASYNC):
            yield "Programs cannot use async or await. Call skills directly: each returns when it is done."


def _is_importable(module: str) -> bool:
    return module in MODULES or module == "caprig" or _is_in_library(module)


def _is_in_library(module: str) -> bool:
    return module.partition(".")[0] == LIBRARY


def _is_hidden_module(owner: str, member: str) -> bool:
    if f"{owner}.{member}" in MODULES:
        return False
    if owner not in MODULES:
        return owner == "caprig"
    return isinstance(getattr(importlib.import_module(owner), member, None), ModuleType)


def _may_use_attribute(node: ast.Attribute, owner: str | None, outline: Outline) -> bool:
    if is_open_attribute(node.attr):
        return True
    if node.attr == "__class__":
        parent = outline.parent[node]
        return isinstance(parent, ast.Attribute) and parent.attr == "__name__"
    return owner is None and node.attr in outline.own_attributes and not node.attr.startswith("__")


def _may_use_name(node: ast.Name, outline: Outline) -> bool:
    name = node.id
    if name.startswith("__") and name.endswith("__") and name.strip("_"):
        in_class = isinstance(outline.parent.get(outline.parent[node]), ast.ClassDef)
        return name in ("__name__", "__doc__") or (in_class and isinstance(node.ctx, ast.Store))
    is_own = name in outline.bindings or name in outline.imported
    return is_own or name in BUILTINS or not hasattr(builtins, name)
