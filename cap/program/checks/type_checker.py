"""Runs ty on a program, in a scratch project that holds only the API's stub and numpy."""

import ast
import json
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from keyword import iskeyword
from pathlib import Path

import numpy as np
from ty import find_ty_bin

from caprig import skills
from caprig.cap.program import declarations
from caprig.cap.program.allowed import LIBRARY
from caprig.cap.program.library import NO_BUNDLE, Bundle
from caprig.robot.errors import InputError

_TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class TypeFault:
    rule: str
    line: int
    text: str
    stem: str | None = None
    """Of the library's file that it is in, if it is not in the program."""


class CheckerGaveUp(Exception):
    """ty ran out of time or crashed on this program."""


def run_ty(source: str, constants: Mapping[str, type], bundle: Bundle = NO_BUNDLE) -> list[TypeFault]:
    declared = "".join(f"{name}: {kind.__name__}\n" for name, kind in constants.items())
    version = f"{sys.version_info.major}.{sys.version_info.minor}"
    checked = {"program.py": source, **_package(bundle)}
    files = {
        **checked,
        "ty.toml": f'[environment]\nroot = ["."]\npython-version = "{version}"\n',
        "caprig/__init__.pyi": "from caprig import skills as skills\n",
        "caprig/skills.pyi": _api_stub(),
        # ty adds these to the builtins, so the API needs no import and the lines stay where they are.
        "__builtins__.pyi": f"from caprig.skills import *\n{declared}",
    }
    try:
        with tempfile.TemporaryDirectory(prefix="caprig-check-") as folder:
            Path(folder, "caprig").mkdir()
            Path(folder, LIBRARY).mkdir()
            Path(folder, "numpy").symlink_to(Path(np.__file__).parent)
            for name, text in files.items():
                Path(folder, name).write_text(text, encoding="utf-8")
            options = ["--config-file=ty.toml", "--output-format=gitlab", "--no-respect-ignore-files"]
            result = subprocess.run(
                [find_ty_bin(), "check", *checked, "--exit-zero", *options],
                cwd=folder,
                env={},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_TIMEOUT_SECONDS,
                check=False,
            )
    except subprocess.TimeoutExpired as error:
        raise CheckerGaveUp(f"it took more than {_TIMEOUT_SECONDS} s") from error
    except OSError as error:
        raise InputError(f"Cannot run the type checker, ty: {error}") from error
    if result.returncode == 2:
        raise InputError(f"Cannot run the type checker, ty: {result.stderr.decode(errors='replace').strip()}")
    if result.returncode:
        raise CheckerGaveUp(f"it ended with code {result.returncode}")
    return [
        TypeFault(
            entry["check_name"],
            entry["location"]["positions"]["begin"]["line"],
            entry["description"].removeprefix(f"{entry['check_name']}: "),
            path.stem if (path := Path(entry["location"]["path"])).parent.name == LIBRARY else None,
        )
        for entry in json.loads(result.stdout or "[]")
    ]


def _package(bundle: Bundle) -> dict[str, str]:
    if not bundle.modules:
        return {}
    # A file's name need not be one that Python can import.
    homes = {name: stem for name, stem in bundle.exports.items() if stem != "__init__"}
    exports = [
        f"from {LIBRARY}.{stem} import {name} as {name}"
        if stem.isidentifier() and not iskeyword(stem)
        else f"def {name}(*args, **kwargs): ..."
        for name, stem in homes.items()
    ]
    exports += [
        f"from {LIBRARY} import {stem} as {stem}"
        for stem in bundle.modules
        if stem.isidentifier() and stem not in ("__init__", *bundle.exports)
    ]
    modules = bundle.modules | {"__init__": "\n".join([bundle.modules.get("__init__", ""), *exports, ""])}
    return {f"{LIBRARY}/{stem}.py": source for stem, source in modules.items()}


@cache
def _api_stub() -> str:
    nodes = [
        *declarations.imports(),
        *declarations.aliases(),
        *declarations.classes(),
        *declarations.functions(),
    ]
    return "\n".join([*map(ast.unparse, nodes), f"__all__ = {skills.__all__!r}\n"])
