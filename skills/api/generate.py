"""Writes the functions by which programs call the registered skills. `make docs` runs it.

They are plain source, so that type checkers can read them and the sandbox need not import the skills.
"""

import inspect
from pathlib import Path

from caprig.skills.api import functions
from caprig.skills.api.spec import Argument, SkillSpec
from caprig.skills.builtin.registry import SKILLS

_LINE = 110
_TYPES = ("Condition", "Object", "Place", "Pose")
_CALLS_HEADER = '''"""The skills as programs call them. `make docs` writes this from their `SkillSpec`s."""

from collections.abc import Iterable

from caprig.skills.api import encoding
from caprig.skills.api.channel import ask
from caprig.skills.api.values import ObjectLike, Place, Pose
'''
_PACKAGE_HEADER = '''"""What a robot program can do: `from caprig.skills import find, on, put`."""

# `make docs` writes this file.
'''


def generated() -> dict[Path, str]:
    """Each file, and what it should hold."""
    folder = Path(__file__).parent
    return {
        folder / "skill_calls.py": "\n\n".join([_CALLS_HEADER, *map(call_source, SKILLS)]),
        folder.parent / "__init__.py": _package_source(),
    }


def call_source(spec: type[SkillSpec]) -> str:
    name, parameters, arguments = spec.model_fields["call"].default, [], []
    for key, field in spec.model_fields.items():
        if key != "call":
            argument = next((item for item in field.metadata if isinstance(item, Argument)), None)
            if argument is None:
                raise TypeError(f"{spec.__name__}.{key} needs an Argument, as in ObjectArgument")
            default = "" if field.is_required() else f" = {field.default!r}"
            parameters.append(f"{argument.name or key}: {argument.hint}{default}")
            arguments.append(f"{key}=encoding.{argument.encoder}({argument.name or key})")
    manual = inspect.cleandoc(spec.__doc__ or "").replace("\n", "\n    ").replace("\n    \n", "\n\n")
    ending = "\n    " if "\n" in manual else ""
    signature = _wrapped(f"def {name}(", parameters, ") -> None:")
    request = _wrapped("ask(", [f'"{name}"', *arguments], ")", "    ")
    return f'{signature}\n    """{manual}{ending}"""\n{request}\n'


def _package_source() -> str:
    own = (
        name for name, one in vars(functions).items() if getattr(one, "__module__", "") == functions.__name__
    )
    modules = {
        "functions": sorted(name for name in own if not name.startswith("_")),
        "skill_calls": sorted(spec.model_fields["call"].default for spec in SKILLS),
        "values": list(_TYPES),
    }
    imports = (
        _lines(f"from caprig.skills.api.{module} import (", names, ")") for module, names in modules.items()
    )
    everything = [f'"{name}"' for name in sorted(name for names in modules.values() for name in names)]
    return "\n".join([_PACKAGE_HEADER, *imports, "", _lines("__all__ = [", everything, "]"), ""])


def _wrapped(opening: str, items: list[str], closing: str, indent: str = "") -> str:
    line = f"{indent}{opening}{', '.join(items)}{closing}"
    return line if len(line) <= _LINE else _lines(opening, items, closing, indent)


def _lines(opening: str, items: list[str], closing: str, indent: str = "") -> str:
    return "\n".join(indent + line for line in (opening, *(f"    {item}," for item in items), closing))


if __name__ == "__main__":
    for file, text in generated().items():
        file.write_text(text)
